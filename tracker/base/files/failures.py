"""Failures to write, as errors that say what to do."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from tracker.base.errors import OutputError

STANDARD_OUTPUT = Path("-")


class PipeClosedError(OutputError):
    """Whatever was reading an output, such as `head`, has had enough."""


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write `path` into an error that says what to do."""
    try:
        yield
    except OutputError:
        raise
    except BrokenPipeError as error:
        raise PipeClosedError(f"the reader of {path} closed it") from error
    except OSError as error:
        raise cannot_write(path, error.strerror or str(error)) from error


def cannot_write(path: Path, cause: str) -> OutputError:
    """The error for a file that cannot be written."""
    if "No space left" in cause or "quota" in cause:
        advice = "the disk is full, so free some space or choose another disk"
    elif "No such file" in cause:
        advice = f"create the folder {path.parent} first"
    else:
        advice = "choose another place"
    return OutputError(
        f"cannot write {'standard output' if path == STANDARD_OUTPUT else path} ({cause}): {advice}"
    )
