"""CVAT for video 1.1. It groups boxes by track, so the file is written when the run ends."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from tracker.base.box import Box
from tracker.base.files import write_text
from tracker.base.records import DEFAULT_LABEL, TrackedFrame
from tracker.results.formats.numbers import decimal

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class _Track:
    label: str
    shapes: list[tuple[int, Box, bool]] = field(default_factory=list)  # frame, box, outside


class CvatOutput:
    """Every box is a keyframe, because CVAT imports no others.

    CVAT carries a track's last box on to the video's end, so an `outside` box closes each that stops sooner.
    """

    def __init__(self, path: Path, is_last: Callable[[int], bool]) -> None:
        self._path = path
        self._is_last = is_last
        self._tracks: dict[int, _Track] = {}
        self._in_view: dict[int, Box] = {}
        self._last: tuple[int, tuple[int, ...]] | None = None  # the index and shape of the latest frame

    def write(self, frame: TrackedFrame) -> None:
        self._last = frame.index, frame.image.shape
        for target in frame.targets:
            if target.found and target.id not in self._tracks:
                self._tracks[target.id] = _Track(_NOT_IN_XML.sub("", target.label) or DEFAULT_LABEL)
        self._add(frame.index, {target.id: target.box for target in frame.targets if target.found})

    def _add(self, index: int, in_view: dict[int, Box]) -> None:
        for id, box in (self._in_view | in_view).items():
            self._tracks[id].shapes.append((index, box, id not in in_view))
        self._in_view = in_view

    def close(self) -> None:
        if self._last is None or (not self._tracks and self._path.exists()):
            return
        (last_index, shape), self._last = self._last, None
        if self._in_view and not self._is_last(last_index):  # CVAT refuses a frame that the video lacks
            last_index += 1
            self._add(last_index, {})
        root = ElementTree.Element("annotations")
        _add_texts(root, version="1.1")
        task = _add_texts(root, "meta", "task", size=last_index + 1, mode="interpolation", overlap=0)
        _add_texts(task, start_frame=0, stop_frame=last_index)
        labels = _add_texts(task, "labels")
        for label in dict.fromkeys(track.label for track in self._tracks.values()):
            _add_texts(labels, "label", name=label, attributes="")
        _add_texts(task, "original_size", width=shape[1], height=shape[0])
        for id, track in sorted(self._tracks.items()):
            element = ElementTree.SubElement(root, "track", id=str(id), label=track.label, source="semi-auto")
            for index, box, outside in track.shapes:
                corners = dict(zip(("xtl", "ytl", "xbr", "ybr"), map(decimal, box.xyxy), strict=True))
                flags = {"outside": f"{outside:d}", "occluded": "0", "keyframe": "1", "z_order": "0"}
                ElementTree.SubElement(element, "box", {"frame": str(index), **corners, **flags})
        ElementTree.indent(root)
        document = ElementTree.tostring(root, encoding="unicode")
        write_text(self._path, f'<?xml version="1.0" encoding="utf-8"?>\n{document}\n')


def _add_texts(parent: ElementTree.Element, *nesting: str, **texts: object) -> ElementTree.Element:
    """Add nested elements to `parent`, give the innermost a child for each text, and return it."""
    for tag in nesting:
        parent = ElementTree.SubElement(parent, tag)
    for tag, text in texts.items():
        ElementTree.SubElement(parent, tag).text = str(text)
    return parent
