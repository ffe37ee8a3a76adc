"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from math import isfinite
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]


class _Amount(click.FloatRange):
    """A finite number from 0 up; `nan` would pass every comparison with a limit."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        amount: float = super().convert(value, param, ctx)
        if not isfinite(amount):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return amount


AMOUNT = _Amount(min=0)
FILE = click.Path(dir_okay=False, path_type=Path)

paths = click.argument("paths", nargs=-1, metavar="[PATH]...")
config = click.option("--config", "config_file", type=FILE, help="Use this config file.")
prices = click.option("--prices", "price_file", type=FILE, help="Lay this price file over the catalog.")
jobs = click.option("--jobs", type=click.IntRange(min=1), help="Processes to use; by default as many as pay.")
output = click.option("-o", "--output", type=FILE, help="Write the result to this file.")


def formats(*more: str) -> Callable[[Command], Command]:
    """`--format`, `--json` and `-o`; the command receives `form` and `output`."""

    def decorate(command: Command) -> Command:
        @click.option("--format", "form", type=click.Choice(["text", "json", *more]), default="text")
        @click.option("--json", "as_json", is_flag=True, help="Short for --format json.")
        @output
        @wraps(command)
        def with_format(form: str, as_json: bool, **rest: Any) -> Any:
            return command(form="json" if as_json else form, **rest)

        return with_format

    return decorate
