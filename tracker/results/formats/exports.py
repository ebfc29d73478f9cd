"""Tracks in the formats that other tools read."""

from collections.abc import Sequence
from pathlib import Path

from tracker.base.errors import InputError
from tracker.base.files import STANDARD_OUTPUT, Drafts
from tracker.media.source import Source
from tracker.results.answers import Output
from tracker.results.formats.coco import CocoOutput
from tracker.results.formats.cvat import CvatOutput
from tracker.results.formats.marks import BOXES_HEADER, mark_rows
from tracker.results.formats.mlt import MltOutput
from tracker.results.formats.mot import MotOutput
from tracker.results.formats.options import ExportOptions
from tracker.results.formats.rows import OtbOutput, RowOutput, open_csv, open_json_lines
from tracker.results.formats.yolo import YoloOutput

FORMATS = (
    "csv",
    "jsonl",
    "otb",
    "mot",
    "cvat",
    "yolo",
    "coco",
    "motion",
    "summary",
    "counts",
    "mlt",
    "boxes",
)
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


def open_output(format: str, path: Path, drafts: Drafts, source: Source, options: ExportOptions) -> Output:
    """Prepare an output for the frames of `source`. Its path is claimed now, and written later."""
    match format:
        case "csv":
            return open_csv(drafts.file(path, grows=True), options)
        case "jsonl":
            return open_json_lines(drafts.file(path, grows=True), options)
        case "otb":
            return OtbOutput(path, drafts)
        case "mot":
            return MotOutput(path, drafts, options.labels)
        case "cvat":
            return CvatOutput(drafts.file(path), source, options.task)
        case "yolo":
            return YoloOutput(path, drafts, options)
        case "coco":
            return CocoOutput(path, drafts, options)
        case "mlt":
            return MltOutput(drafts.file(path), source.playback())
        case "boxes":
            return RowOutput(
                drafts.file(path, grows=True), lambda frame: mark_rows(frame.marks), BOXES_HEADER
            )
    raise InputError(f"there is no format {format!r}: choose from {', '.join(FORMATS)}")
