"""The `wflint` command: finds the sub-command and is the one error boundary."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from wflint import __version__
from wflint.cli.console import error
from wflint.errors import InputError, did_you_mean

# Each is `command` in the module of its name, imported only when it runs.
COMMANDS = (
    "check",
    "estimate",
    "graph",
    "diff",
    "report",
    "count",
    "compare",
    "budget",
    "usage",
    "pull",
    "plan",
    "frontier",
    "tui",
    "rules",
    "prices",
    "init",
)
INTERRUPTED = 130
PIPE_CLOSED = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"wflint.cli.{cmd_name}").command
        gc.freeze()  # what was imported stays, so no collection need look at it
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f'no such command "{args[0]}"{did_you_mean(args[0], COMMANDS)}')
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as problem:
            ctx.fail(f"options go after the command, as in: wflint check {problem.option_name}")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as problem:
            error(str(problem))
            ctx.exit(2)
        except KeyboardInterrupt:
            error("interrupted")
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            sys.stdout = io.StringIO()  # or Python would flush into the closed pipe on exit
            ctx.exit(PIPE_CLOSED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="wflint")
def cli() -> None:
    """Find, price and lint the LLM calls of n8n workflows."""
