"""Starts the command. Most runs last a tenth of a second, so how the process begins and ends counts."""

import gc
import io
import sys


def main() -> None:
    gc.set_threshold(200_000)  # imports and parsed JSON hold no garbage worth searching for
    from wflint.cli.app import cli

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="wflint")
    finally:
        gc.freeze()  # nor does a process that is about to end


if __name__ == "__main__":
    main()
