"""The files that `--boxes` takes: our own boxes file, and the tracks of CVAT and MOTChallenge."""

import math
import zipfile
from collections.abc import Callable
from pathlib import Path
from xml.parsers import expat

from tracker.base.box import Box
from tracker.base.errors import InputError
from tracker.base.records import Mark
from tracker.base.tables.boxtable import Layout, read_box_table
from tracker.base.tables.delimited import Row, decode, read_bytes
from tracker.results.formats.marks import checked_marks, read_marks
from tracker.results.formats.mot import LABELS_IN_ZIP, ROWS_IN_ZIP

_MOT = Layout(("frame", "id", "x", "y", "w", "h"))
_MOT_FLAG, _MOT_CLASS, _MOT_TRUTH_WIDTH = 6, 7, 9
_CVAT_BOX = ("frame", "xtl", "ytl", "xbr", "ybr", "rotation")


def read_cvat(path: Path) -> list[Mark]:
    """The keyframes of "CVAT for video" tracks, from the XML or its zip file. An outside one ends a track."""
    parser = expat.ParserCreate()
    found: list[tuple[Mark, Row]] = []
    track: dict[str, str] = {}
    tasks: set[str | None] = set()

    def start(tag: str, attributes: dict[str, str]) -> None:
        if tag in ("track", "image"):
            track.clear()
            track.update(attributes if tag == "track" else {})
        elif tag == "box" and track and attributes.get("keyframe") != "0":
            cells = (*(attributes.get(name, "") for name in _CVAT_BOX), track.get("id", ""))
            row = Row(path, parser.CurrentLineNumber, cells)
            tasks.add(track.get("task_id"))
            if len(tasks) > 1:
                raise row.error("this track is of a second video: export one task, and not the project")
            frame, id = row.whole_number(0, "frame"), row.whole_number(len(_CVAT_BOX), "track's id")
            box = None if attributes.get("outside") == "1" else _upright(row)
            if box or (found and found[-1][0].id == id):  # a track may start outside
                found.append((Mark(frame, id, box, track.get("label", "")), row))

    parser.StartElementHandler = start
    try:
        parser.Parse(read_bytes(path, "annotations.xml" if _is_zip(path) else None), True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not CVAT's XML: {error}") from None
    if not found:
        raise InputError(f'{path} holds no tracks of boxes: draw tracks, and export them as "CVAT for video"')
    return checked_marks(path, found)


def _upright(row: Row) -> Box:
    """The bounds of a CVAT box, which may be turned about its centre."""
    box = Box.from_xyxy(*map(row.number, range(1, 5)))
    angle = math.radians(row.number(5)) if row.text(5) else 0.0
    if not angle:
        return box
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    (x, y), w, h = box.center, box.w * cos + box.h * sin, box.w * sin + box.h * cos
    return Box(x - w / 2, y - h / 2, w, h)


def read_mot(path: Path) -> list[Mark]:
    """The rows of a MOTChallenge file, or of CVAT's zip file of one, with frames and pixels from 0."""
    header, rows = read_box_table(path, needs=("frame", "id"), member=ROWS_IN_ZIP if _is_zip(path) else None)
    layout = header or _MOT
    classes = _class_names(path)
    found = []
    for row in rows:
        if len(row.cells) == _MOT_TRUTH_WIDTH and row.text(_MOT_FLAG) == "0":  # ground truth to be ignored
            continue
        frame = row.whole_number(layout.keys.index("frame"), "frame", least=1)
        id, box = row.whole_number(layout.keys.index("id"), "id"), layout.box(row)
        if box is None:
            raise row.error("expected frame, id, left, top, width and height")
        label = classes.get(row.number(_MOT_CLASS), "") if classes else ""
        found.append((Mark(frame - 1, id, box._replace(x=box.x - 1, y=box.y - 1), label), row))
    if not found:
        raise InputError(f"{path} holds no boxes: expected rows of frame, id, left, top, width and height")
    return checked_marks(path, found + _ends(found))


def _class_names(path: Path) -> dict[float, str]:
    """The classes by number, where a labels.txt comes with a gt.txt."""
    beside = path.with_name("labels.txt")
    if _is_zip(path) and zipfile.Path(path, LABELS_IN_ZIP).exists():
        text = decode(path, read_bytes(path, LABELS_IN_ZIP))
    elif path.name == "gt.txt" and beside.is_file():
        text = decode(beside, read_bytes(beside))
    else:
        return {}
    return dict(enumerate(map(str.strip, text.split("\n")), 1))


def _ends(found: list[tuple[Mark, Row]]) -> list[tuple[Mark, Row]]:
    """A target that is labelled frame by frame is absent where it has no row, up to the file's last frame."""
    present = {(mark.id, mark.frame) for mark, _ in found}
    dense = {id for id, frame in present if (id, frame + 1) in present}
    last = max(frame for _, frame in present)
    return [
        (Mark(mark.frame + 1, mark.id, None), row)
        for mark, row in found
        if mark.id in dense and mark.frame < last and (mark.id, mark.frame + 1) not in present
    ]


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


_READERS: dict[str, Callable[[Path], list[Mark]]] = {"boxes": read_marks, "cvat": read_cvat, "mot": read_mot}


def parse_input(text: str) -> tuple[str, Path]:
    """Split `[FORMAT:]FILE`. Without a format, an .xml file is CVAT's, and any other is a boxes file."""
    prefix, _, rest = text.partition(":")
    if rest and prefix.lower() in _READERS and not Path(text).is_file():
        return prefix.lower(), Path(rest)
    return "cvat" if text.lower().endswith(".xml") else "boxes", Path(text)


def read_input(format: str, path: Path) -> list[Mark]:
    """A file's marks, in order of frame and id."""
    return _READERS[format](path)
