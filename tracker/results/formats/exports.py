"""Tracks in the formats that other tools read."""

from collections.abc import Sequence
from pathlib import Path

from tracker.base.errors import InputError
from tracker.base.files import STANDARD_OUTPUT, Output, OutputPaths
from tracker.media.source import Source
from tracker.results.formats.coco import CocoOutput
from tracker.results.formats.cvat import CvatOutput
from tracker.results.formats.marks import BOXES_HEADER, mark_rows
from tracker.results.formats.mlt import MltOutput
from tracker.results.formats.mot import open_mot
from tracker.results.formats.motion import MotionOutput
from tracker.results.formats.options import ExportOptions
from tracker.results.formats.rows import OtbOutput, RowOutput, open_csv, open_json_lines
from tracker.results.formats.yolo import YoloOutput

FORMATS = ("csv", "jsonl", "otb", "mot", "cvat", "cvat-dense", "yolo", "coco", "motion", "mlt", "boxes")
_SUFFIXES = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".txt": "otb",
    ".xml": "cvat",
    ".mlt": "mlt",
}


def parse_output(text: str, extra: Sequence[str] = ()) -> tuple[str, Path]:
    """Split `[FORMAT:]FILE`. Without a format, the file's suffix decides, and `-` gets JSON Lines.

    `extra` names formats that the caller writes itself.
    """
    formats = (*FORMATS, *extra)
    prefix, colon, rest = text.partition(":")
    if colon and prefix.lower() in formats:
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
            f"or write FORMAT:FILE with one of {', '.join(formats)}"
        )
    return _SUFFIXES[path.suffix.lower()], path


def open_output(
    format: str,
    path: Path,
    paths: OutputPaths,
    source: Source | None = None,
    options: ExportOptions | None = None,
) -> Output:
    """Prepare an output for the frames of `source`. Its path is checked now, and written later."""
    options = options or ExportOptions()
    match format:
        case "csv":
            return open_csv(paths.reserve(path), options)
        case "jsonl":
            return open_json_lines(paths.reserve(path), options)
        case "otb":
            return OtbOutput(path, paths)
        case "mot":
            return open_mot(paths.reserve(path))
        case "cvat" | "cvat-dense":
            return CvatOutput(paths.reserve(path), source.is_last if source else lambda index: False)
        case "yolo":
            return YoloOutput(path, paths, options)
        case "coco":
            return CocoOutput(path, paths, options)
        case "motion":
            return MotionOutput(
                paths.reserve(path), options.calibration, source.pixel_aspect if source else 1
            )
        case "mlt":
            return MltOutput(paths.reserve(path), source.playback() if source else None)
        case "boxes":
            return RowOutput(paths.reserve(path), lambda frame: mark_rows(frame.marks), BOXES_HEADER)
    raise InputError(f"there is no format {format!r}: choose from {', '.join(FORMATS)}")
