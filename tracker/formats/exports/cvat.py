"""CVAT for video 1.1. It groups boxes by track, so the file is written when the run ends."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from tracker.box import Box
from tracker.files import write_text
from tracker.formats.exports.numbers import decimal
from tracker.records import DEFAULT_LABEL, TrackedFrame

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class _Track:
    label: str
    shapes: list[tuple[int, Box, bool, bool]] = field(default_factory=list)  # frame, box, outside, keyframe
    in_view: bool = False


class CvatOutput:
    """The user's boxes are keyframes, as are the frames where a target leaves and returns.

    CVAT imports keyframes alone and interpolates between them. `all_keyframes` makes it keep every box.
    """

    def __init__(self, path: Path, *, all_keyframes: bool) -> None:
        self._path = path
        self._all_keyframes = all_keyframes
        self._tracks: dict[int, _Track] = {}
        self._last: tuple[int, tuple[int, ...]] | None = None  # the index and shape of the latest frame

    def write(self, frame: TrackedFrame) -> None:
        self._last = frame.index, frame.image.shape
        found = {target.id: target for target in frame.targets if target.found}
        for id, target in found.items():
            if id not in self._tracks:
                self._tracks[id] = _Track(_NOT_IN_XML.sub("", target.label) or DEFAULT_LABEL)
        for id, track in self._tracks.items():
            if id in found:
                keyframe = found[id].keyframe or not track.in_view or self._all_keyframes
                track.shapes.append((frame.index, found[id].box, False, keyframe))
            elif track.in_view:
                track.shapes.append((frame.index, track.shapes[-1][1], True, True))
            track.in_view = id in found

    def close(self) -> None:
        if self._last is None or (not self._tracks and self._path.exists()):
            return
        (last_index, shape), self._last = self._last, None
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
            for index, box, outside, keyframe in track.shapes:
                corners = dict(zip(("xtl", "ytl", "xbr", "ybr"), map(decimal, box.xyxy), strict=True))
                flags = {
                    "outside": f"{outside:d}",
                    "occluded": "0",
                    "keyframe": f"{keyframe:d}",
                    "z_order": "0",
                }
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
