"""A "CVAT for video" file: the marks in its tracks, and the frames that its task has."""

import copy
import math
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, TreeBuilder
from xml.parsers import expat

from tracker.base.box import Box, box_round
from tracker.base.errors import InputError
from tracker.base.tables.delimited import Row, read_bytes
from tracker.results.answers import Mark
from tracker.results.formats.marks import checked_marks

_SHAPES = {"box", "ellipse", "polygon", "polyline", "points", "cuboid", "mask", "skeleton"}
_LEAST_SIDE = 8.0  # pixels, for a point or a straight line


class Task:
    """The XML, or CVAT's zip file of it. With a `text`, that is read, and the `path` is only for messages.

    Attributes:
        root: All that the file holds.
        tracks: Its tracks, by id.
        marks: The keyframes of those, where each shape stands for its bounds. An outside one ends a track.
        frames: Those of the video that the task has. CVAT refuses a shape on any other.
    """

    def __init__(self, path: Path, text: str | None = None) -> None:
        self._path = path
        self._lines: dict[Element, int] = {}
        self.root = self._parse(text)
        self.tracks: dict[int, Element] = {}
        found: list[tuple[Mark, Row]] = []
        for track in self.root.iter("track"):
            row = self._row(track, "id")
            if track.get("task_id") != next(iter(self.tracks.values()), track).get("task_id"):
                raise row.error("this track is of a second video: export one task, and not the project")
            self.tracks[id := row.whole_number(0, "track's id")] = track
            started = False
            for shape in track:
                if shape.tag in _SHAPES and shape.get("keyframe") != "0":
                    box = None if is_outside(shape) else self.bounds(shape)
                    if started := started or box is not None:  # a track may start outside
                        found.append(
                            (Mark(self.frame_of(shape), id, box, track.get("label", "")), self._row(shape))
                        )
        if not found:
            raise InputError(f'{path} holds no tracks: draw tracks, and export them as "CVAT for video"')
        self.marks = checked_marks(path, found)
        first, last, step = (
            re.search(r"\d+", self.root.findtext(f"meta//{name}", ""))
            for name in ("start_frame", "stop_frame", "frame_filter")
        )
        self.frames = range(
            int(first[0]) if first else 0,
            int(last[0]) + 1 if last else sys.maxsize,
            max(int(step[0]), 1) if step else 1,
        )

    def edited(self, targets: Mapping[int, tuple[str, Mapping[int, Box | None]]]) -> "Task":
        """A copy with only the tracks of those ids, each under its new label.

        A box stays a keyframe only if it is still among the target's marks, which are by frame.
        """
        task = copy.deepcopy(self)
        deleted = {task.tracks.pop(id) for id in self.tracks if id not in targets and self._has_a_shape(id)}
        for parent in task.root.iter():
            parent[:] = [child for child in parent if child not in deleted]
        for id in task.tracks.keys() & targets.keys():
            track, (label, marks) = task.tracks[id], targets[id]
            if label and label != track.get("label"):
                track.set("label", label)
                declare_label(task.root, label)
            for box in track.findall("box"):
                if marks.get(task.frame_of(box)) != (None if is_outside(box) else task.bounds(box)):
                    box.set("keyframe", "0")
        return task

    def _has_a_shape(self, id: int) -> bool:
        """A track without one never became a target, so the user has not deleted it."""
        return any(shape.tag in _SHAPES and not is_outside(shape) for shape in self.tracks[id])

    def frame_of(self, shape: Element) -> int:
        """The frame that a shape is on."""
        return self._row(shape, "frame").whole_number(0, "frame")

    def bounds(self, shape: Element) -> Box:
        """The upright box round a shape. A box or an ellipse may be turned about its centre."""
        turn = math.radians(self.numbers(shape, "rotation")[0]) if shape.get("rotation") else 0.0
        cos, sin = abs(math.cos(turn)), abs(math.sin(turn))
        match shape.tag:
            case "box":
                box = Box.from_xyxy(*self.numbers(shape, "xtl", "ytl", "xbr", "ybr"))
                return (
                    box_round(*box.center, box.w * cos + box.h * sin, box.w * sin + box.h * cos)
                    if turn
                    else box
                )
            case "ellipse":
                x, y, across, down = self.numbers(shape, "cx", "cy", "rx", "ry")
                return box_round(
                    x, y, 2 * math.hypot(across * cos, down * sin), 2 * math.hypot(across * sin, down * cos)
                )
            case "mask":
                return Box(*self.numbers(shape, "left", "top", "width", "height"))
            case "cuboid":
                corners = (
                    f"{axis}{corner}{face}"
                    for face in "12"
                    for corner in ("tl", "bl", "tr", "br")
                    for axis in "xy"
                )
                values = self.numbers(shape, *corners)
            case _:
                parts = [part for part in shape.findall("points") if not is_outside(part)] or [shape]
                cells = tuple(
                    cell.strip() for part in parts for cell in re.split("[,;]", part.get("points", ""))
                )
                row = Row(self._path, self._lines[shape], cells + ("",) * (len(cells) % 2))
                values = [row.number(column) for column in range(len(row.cells))]
        box = Box.from_xyxy(min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
        return box_round(*box.center, max(box.w, _LEAST_SIDE), max(box.h, _LEAST_SIDE))

    def numbers(self, shape: Element, *names: str) -> list[float]:
        """Some of a shape's attributes, with NaN for one that is missing."""
        return [self._row(shape, name).number(0) for name in names]

    def _row(self, element: Element, *names: str) -> Row:
        return Row(self._path, self._lines[element], tuple(element.get(name, "") for name in names))

    def _parse(self, text: str | None) -> Element:
        """ElementTree's own parser would not tell the lines, which messages name."""
        parser, builder = expat.ParserCreate(), TreeBuilder()

        def start(tag: str, attributes: dict[str, str]) -> None:
            self._lines[builder.start(tag, attributes)] = parser.CurrentLineNumber

        parser.StartElementHandler, parser.EndElementHandler = start, builder.end
        parser.CharacterDataHandler = builder.data
        member = "annotations.xml" if self._path.suffix.lower() == ".zip" else None
        data = read_bytes(self._path, member) if text is None else text
        try:
            parser.Parse(data, True)
        except (expat.ExpatError, LookupError, ValueError) as error:
            raise InputError(f"{self._path} is not CVAT's XML: {error}") from None
        return builder.close()


def declare_label(root: Element, label: str) -> None:
    """Add a label to the task's list, unless it is there. CVAT refuses a track with any other."""
    labels = root.find("meta//labels")
    if labels is not None and label not in [name.text for name in labels.iterfind("label/name")]:
        entry = SubElement(labels, "label")
        SubElement(entry, "name").text, SubElement(entry, "attributes").text = label, ""


def is_outside(shape: Element) -> bool:
    """Whether a shape says that its track is not in the picture. A skeleton says so point by point."""
    return all(part.get("outside") == "1" for part in shape.findall("points") or [shape])
