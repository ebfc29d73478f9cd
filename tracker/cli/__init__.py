"""The command. Only this layer prints or exits, and its modules import nothing heavy until a command runs."""

import atexit
import contextlib
import gc
import os
import re
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from tracker.base.errors import TrackerError
from tracker.cli import bench
from tracker.cli.commands import batch, compile_kernels, edit, track, webcam
from tracker.cli.messages import described, plain_lines, say


@click.group(
    commands=[track, edit, webcam, batch, compile_kernels, *bench.COMMANDS],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.pass_context
def command(context: click.Context) -> None:
    """Fast correlation-filter object tracking on the CPU.

    With no command, it tracks a generated scene, writes the annotated video and prints accuracy and speed.
    """
    if context.invoked_subcommand is None:
        from tracker.cli.demo import run_demo

        context.exit(run_demo())


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command, and turn whatever it raises on purpose into one line and an exit code."""
    atexit.register(gc.freeze)  # Python would go through all of numba's objects several times as it exits.
    try:
        with plain_lines():
            status = command.main(arguments, standalone_mode=False, windows_expand_args=False)
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f" (see {context.command_path} --help)" if context else ""
        status = _fail(error.format_message() + hint, error.exit_code)
    except TrackerError as error:
        status = _fail(described(error), 1)
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted.")
        status = 128 + signal.SIGINT
    try:
        sys.stdout.flush()
    except OSError:  # reported already, and Python would do so again as it exits
        with contextlib.suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = status or 1
    sys.exit(status if isinstance(status, int) else 0)


def _fail(message: str, status: int) -> int:
    # A URL that was mistyped, or given in the wrong place, is quoted without being known for one.
    say("Error: " + re.sub(r"(?<=:/)(/?)\S+@", r"\1***@", message))
    return status
