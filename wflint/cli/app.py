"""The `wflint` command: finds the sub-command and is the one error boundary."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from wflint import __version__
from wflint.cli.console import error
from wflint.errors import InputError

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
        return command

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
