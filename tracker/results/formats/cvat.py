"""CVAT for video 1.1. It groups boxes by track, so the file is written when the run ends."""

import bisect
import copy
import math
import sys
from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement

from tracker.base.box import Box, box_round
from tracker.base.files import FileDraft
from tracker.media.source import Source
from tracker.results.answers import DEFAULT_LABEL, TrackedFrame
from tracker.results.formats.cvattask import Task, declare_label, is_outside
from tracker.results.formats.spelling import decimal, xml_document

_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_Shape = tuple[int, Box, bool]  # frame, box, outside


class CvatOutput:
    """Every box is a keyframe, because CVAT imports no others. An `outside` box begins each gap.

    With the `task` that the marks came from, the output is a copy of it. Only its tracks of boxes change,
    and only on the frames that both the task and the run have.
    """

    def __init__(self, file: FileDraft, source: Source, task: Task | None) -> None:
        self._file, self._source, self._task = file, source, task
        self._frames = task.frames if task else range(sys.maxsize)
        self._labels: dict[int, str] = {}
        self._shapes: dict[int, list[_Shape]] = defaultdict(list)
        self._in_view: dict[int, Box] = {}
        self._run = range(0)
        self._size = 0, 0

    def write(self, frame: TrackedFrame) -> None:
        self._run = range(self._run.start if self._run else frame.index, frame.index + 1)
        self._size = frame.image.shape[:2]
        if frame.index in self._frames:
            self._labels |= {target.id: target.label or DEFAULT_LABEL for target in frame.targets}
            in_view = {target.id: target.box for target in frame.targets if target.found}
            for id, box in (self._in_view | in_view).items():
                self._shapes[id].append((frame.index, box, id not in in_view))
            self._in_view = in_view

    def close(self) -> None:
        if not self._run:
            return
        given = self._task.tracks if self._task else {}
        # CVAT carries a track's last box on to the end, and refuses a frame that the video lacks.
        closing = self._frames[bisect.bisect_left(self._frames, self._run.stop) :][:1]
        if closing and self._source.has_frame(closing[0]):
            for id in self._in_view.keys() - given.keys():
                self._shapes[id].append((closing[0], self._in_view[id], True))
        root = copy.deepcopy(self._task.root) if self._task else self._new_root()
        copies = (
            dict(zip(self._task.root.iter("track"), root.iter("track"), strict=True)) if self._task else {}
        )
        for id, shapes in sorted(self._shapes.items()):
            if id not in given:
                track = SubElement(root, "track", id=str(id), label=self._labels[id], source="semi-auto")
                track.extend(_drawn(_blank_box(), *shape) for shape in shapes)
                declare_label(root, self._labels[id])
            elif given[id].find("box") is not None:
                copies[given[id]][:] = copy.deepcopy(self._edited(given[id], shapes))
        self._file.write_text(xml_document(root))

    def _new_root(self) -> Element:
        ends = (shapes[-1][0] + 1 for shapes in self._shapes.values())
        size = self._source.count if self._source.seekable else max([self._run.stop, *ends])
        root = Element("annotations")
        _add_texts(root, version="1.1")
        task = _add_texts(root, "meta", "task", size=size, mode="interpolation", overlap=0)
        _add_texts(task, start_frame=0, stop_frame=size - 1)
        _add_texts(task, "labels")
        _add_texts(task, "original_size", width=self._size[1], height=self._size[0])
        return root

    def _edited(self, track: Element, shapes: list[_Shape]) -> list[Element]:
        """A track's own keyframes and its boxes beyond the run, with ours between them."""
        task = self._task
        assert task is not None
        own = {task.frame_of(box): box for box in track.findall("box")}
        keys = sorted(own)
        # A forward run does not see a track whose last keyframe comes before its start.
        changed = range(shapes[0][0], self._run.stop)
        boxes = {
            frame: box for frame, box in own.items() if frame not in changed or box.get("keyframe") != "0"
        }
        for frame, box, outside in shapes:
            if frame not in boxes:
                like = own.get(frame)
                like = own[keys[max(bisect.bisect(keys, frame) - 1, 0)]] if like is None else like
                if like.get("rotation") and not is_outside(like):  # our box is round the turned one
                    bounds, turned = task.bounds(like), Box.from_xyxy(*task.numbers(like, *_CORNERS))
                    growth = math.sqrt(box.w * box.h / (bounds.w * bounds.h))
                    box = (
                        box
                        if bounds == turned
                        else box_round(*box.center, turned.w * growth, turned.h * growth)
                    )
                boxes[frame] = _drawn(copy.deepcopy(like), frame, box, outside)
        return [*(part for part in track if part.tag != "box"), *(boxes[frame] for frame in sorted(boxes))]


def _blank_box() -> Element:
    return Element("box", occluded="0", z_order="0")


def _drawn(element: Element, frame: int, box: Box, outside: bool) -> Element:
    """`element`, made a keyframe with that box."""
    element.attrib |= {"frame": str(frame), "keyframe": "1", "outside": f"{outside:d}"}
    element.attrib |= dict(zip(_CORNERS, map(decimal, box.xyxy), strict=True))
    return element


def _add_texts(parent: Element, *nesting: str, **texts: object) -> Element:
    """Add nested elements to `parent`, give the innermost a child for each text, and return it."""
    for tag in nesting:
        parent = SubElement(parent, tag)
    for tag, text in texts.items():
        SubElement(parent, tag).text = str(text)
    return parent
