"""Results go to standard output or a file; notices and errors to standard error."""

import sys
from collections.abc import Iterable
from pathlib import Path

from wflint.edge.writing import write_atomically
from wflint.errors import Problem
from wflint.reports.text import Line, plain, printable, span


def emit(report: str | Iterable[Line], output: Path | None = None) -> None:
    """Print a finished document as it is, or styled lines with colour on a terminal."""
    if output is None and not isinstance(report, str) and sys.stdout.isatty():
        _emit_in_colour(report)
        return
    text = report if isinstance(report, str) else plain(report)
    if output is None:
        sys.stdout.write(text)
        sys.stdout.flush()
    else:
        write_atomically(output, text.encode(errors="backslashreplace"))


def _emit_in_colour(lines: Iterable[Line]) -> None:
    from rich.console import Console
    from rich.text import Text

    whole = Text()
    for line in lines:
        whole.append_tokens(map(span, line))
        whole.append("\n")
    Console(soft_wrap=True).print(whole, end="")


def notice(message: str) -> None:
    print(f"note: {printable(message)}", file=sys.stderr)


def error(message: str) -> None:
    print("error:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def report_errors(errors: Iterable[Problem]) -> None:
    for path, message in errors:
        error(printable(f"{path}: {message}"))
