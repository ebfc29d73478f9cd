"""Tracks in the formats that other tools read."""

from collections.abc import Callable
from pathlib import Path

from tracker.errors import InputError
from tracker.files import STANDARD_OUTPUT, Output, OutputPaths
from tracker.formats.exports.cvat import CvatOutput
from tracker.formats.exports.mot import open_mot
from tracker.formats.exports.rows import CSV_HEADER, OtbOutput, RowOutput, csv_rows, json_rows
from tracker.formats.exports.yolo import YoloOutput
from tracker.formats.marks import BOXES_HEADER, mark_rows

FORMATS = ("csv", "jsonl", "otb", "mot", "cvat", "cvat-dense", "yolo", "boxes")
_SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".txt": "otb", ".xml": "cvat"}


def parse_output(text: str) -> tuple[str, Path]:
    """Split `[FORMAT:]FILE`. Without a format, the file's suffix decides, and `-` gets JSON Lines."""
    prefix, colon, rest = text.partition(":")
    if colon and prefix.lower() in FORMATS:
        if not rest:
            raise InputError(f"the output {text!r} names no file")
        return prefix.lower(), Path(rest)
    path = Path(text)
    if path == STANDARD_OUTPUT:
        return "jsonl", path
    # One letter before a colon is a Windows drive. A longer word is a format that we do not have.
    if path.suffix.lower() not in _SUFFIXES or (colon and len(prefix) > 1 and prefix.isalpha()):
        raise InputError(
            f"cannot tell the format of the output {text!r}: end it in {', '.join(_SUFFIXES)}, "
            f"or write FORMAT:FILE with one of {', '.join(FORMATS)}"
        )
    return _SUFFIXES[path.suffix.lower()], path


def open_output(
    format: str, path: Path, paths: OutputPaths, is_last: Callable[[int], bool] = lambda index: False
) -> Output:
    """Prepare an output. Its path is checked now, and written from the first frame on.

    `is_last` tells whether a frame is the source's last, for a format that must close a track cut short.
    """
    match format:
        case "csv":
            return RowOutput(paths.reserve(path), csv_rows, CSV_HEADER)
        case "jsonl":
            return RowOutput(paths.reserve(path), json_rows)
        case "otb":
            return OtbOutput(path, paths)
        case "mot":
            return open_mot(paths.reserve(path))
        case "cvat" | "cvat-dense":
            return CvatOutput(paths.reserve(path), is_last)
        case "yolo":
            return YoloOutput(path, paths)
        case "boxes":
            return RowOutput(paths.reserve(path), lambda frame: mark_rows(frame.marks), BOXES_HEADER)
    raise InputError(f"there is no format {format!r}: choose from {', '.join(FORMATS)}")
