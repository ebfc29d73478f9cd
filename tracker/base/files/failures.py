"""Failures to write, as errors that say what to do."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from tracker.base.errors import OutputError

STANDARD_OUTPUT = Path("-")


class PipeClosedError(OutputError):
    """Whatever was reading an output, such as `head`, has had enough."""


class NotPlacedError(OutputError):
    """An output that was finished and could not take its place. The message says where it is kept."""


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
        raise cannot_write(path, cause_of(error)) from error


def cause_of(error: OSError) -> str:
    """The system's own words for a failure, also where `writing` has reworded it."""
    if isinstance(error, OutputError) and isinstance(error.__cause__, OSError):
        return cause_of(error.__cause__)
    return error.strerror or str(error)


def not_placed(path: Path, error: OSError, kept: Sequence[Path], *, still_hidden: bool) -> NotPlacedError:
    """The error for finished work that has been `kept` elsewhere than at `path`."""
    names = ", ".join(map(str, kept))
    advice = "Copy it from there before the next run clears it" if still_hidden else "No later run clears it"
    return NotPlacedError(
        f"cannot write {path} ({cause_of(error)}): the new result is kept as {names}. {advice}"
    )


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
