"""Projects of format 1, whose boxes lie on a video's stored picture: turned, but not cropped or mirrored."""

import logging
from itertools import pairwise

from tracker.base.box import Box, is_in_frame
from tracker.media.showing import Presentation
from tracker.results.table import BOX, TURN
from tracker.runs.project.storage import SavedMark, SavedProject

_log = logging.getLogger(__name__)

_Box = tuple[float, float, float, float]


def move_to_shown_picture(saved: SavedProject, presentation: Presentation) -> bool:
    """Put every box and point where a player shows it. Returns whether that changed the project."""
    turns = round(presentation.rotation / 90) % 4
    earlier = presentation.stored[:: -1 if turns % 2 else 1]
    shown = presentation.crop[2:][:: -1 if presentation.transposed else 1]
    mirrored = (presentation.transposed + sum(presentation.flips)) % 2
    if (saved.source.width, saved.source.height) != earlier or (shown == earlier and not mirrored):
        return False

    def point(x: float, y: float) -> list[float]:
        width, height = earlier
        for _ in range(turns):
            x, y, width, height = height - y, x, height, width
        place = [x - presentation.crop[0], y - presentation.crop[1]][:: -1 if presentation.transposed else 1]
        return [
            round(side - at if flip else at, 9)
            for at, side, flip in zip(place, shown, presentation.flips, strict=True)
        ]

    def box(old: _Box) -> _Box:
        x, y = map(min, point(*old[:2]), point(*Box(*old).xyxy[2:]))
        w, h = old[2:][:: -1 if turns % 2 != presentation.transposed else 1]
        return x, y, w, h

    saved.source.width, saved.source.height = shown
    for target in saved.targets:
        for mark in target.marks:
            mark.box = mark.box and box(mark.box)
            if mark.box and not is_in_frame(Box(*mark.box), *shown):
                mark.box = None
                _log.warning(
                    "Warning: target %d was marked on frame %d in a part of the video that players "
                    "crop away, and is now absent there.",
                    target.id,
                    mark.frame,
                )
        for stretch in target.solved:
            stretch.before, stretch.after = (end and box(end) for end in (stretch.before, stretch.after))
            for row in stretch.rows:
                row[BOX] = box(tuple(row[BOX].tolist()))
                row[TURN] = -row[TURN] if mirrored and row[TURN] else row[TURN]
    calibration = saved.calibration
    for part, name in (("ruler", "points"), ("plane", "corners")):
        if calibration.get(part):
            calibration[part][name] = [point(*each) for each in calibration[part][name]]
    if isinstance(calibration.get("origin"), list):
        calibration["origin"] = point(*calibration["origin"])
    return True


def keep_absences(saved: SavedProject) -> None:
    """In format 1 a target stayed absent up to its next box. Now that takes a mark on the frame before it."""
    for target in saved.targets:
        marks = sorted(target.marks, key=lambda mark: mark.frame)
        gaps = ((one, after) for one, after in pairwise(marks) if after.box and not one.box)
        target.marks += [
            SavedMark(after.frame - 1, None) for one, after in gaps if after.frame - 1 > one.frame
        ]
