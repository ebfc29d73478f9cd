"""What the page is told. `static/types.d.ts` describes the same shapes."""

from pathlib import Path
from typing import Any

import numpy as np

from tracker.editor.document import Document
from tracker.editor.exporting import ExportJob
from tracker.engine.spec import PRESET_NAMES
from tracker.results.drawing.overlay import colour_of
from tracker.results.measuring.motion import motion_table
from tracker.results.table import BOX, DOUBT, FOUND
from tracker.runs.project.footage import Footage
from tracker.runs.project.snapshot import Snapshot


def clip(footage: Footage, path: Path) -> dict[str, Any]:
    """What never changes."""
    playing = footage.times if footage.presentation else np.arange(footage.count) / footage.clock.rate
    return {
        "name": _shown(Path(footage.name).name),
        "file": _shown(str(path.absolute())),
        "width": footage.shape[1],
        "height": footage.shape[0],
        "first": footage.frames[0],
        "last": footage.frames[-1],
        "playing": playing.round(6).tolist(),
        "presets": PRESET_NAMES,
    }


def state(document: Document) -> dict[str, Any]:
    """The edits, and how far tracking and saving have come."""
    with document.lock:
        snapshot, solving = document.project.snapshot(), document.solving
        solved = snapshot.solved  # read first, so that the paths are never older than it
        return {
            "revision": document.revision,
            "preset": snapshot.edits.spec,
            "calibration": snapshot.edits.calibration.to_json(),
            "unit": snapshot.calibration.unit,
            "fps": snapshot.edits.fps,
            "recordedFps": _recorded_rate(snapshot.footage),
            "targets": [_target(snapshot, id) for id in sorted(snapshot.edits.targets)],
            "doubts": [(*doubt, doubt.frame, doubt.why) for doubt in snapshot.doubts()],
            "solved": solved,
            "progress": None if solved else solving.progress,
            "trackingError": _shown(solving.error),
            "saveError": _shown(document.save_error),
            "canUndo": bool(document.past),
            "canRedo": bool(document.future),
        }


def path(snapshot: Snapshot, id: int) -> bytes:
    """x, y, w, h, found and doubt for every frame, as 32-bit floats. They are NaN where there is no box."""
    table = np.full((snapshot.footage.count, 6), np.nan, "<f4")
    if id in snapshot.edits.targets:  # another tab may have deleted it
        frames, rows = snapshot.path(id)
        table[frames] = np.column_stack([rows[:, BOX], rows[:, FOUND], rows[:, DOUBT]])
    return table.tobytes()


def motion(snapshot: Snapshot, id: int) -> bytes:
    """x, y and speed for every frame, as the `motion` export has them, as 64-bit floats."""
    footage, calibration = snapshot.footage, snapshot.calibration
    tracks = snapshot.table()
    needed = np.isin(tracks["id"], [id, calibration.origin if isinstance(calibration.origin, int) else id])
    tracks = {name: column[needed] for name, column in tracks.items()}
    columns = motion_table(tracks, calibration, footage.shape)
    own = columns["id"] == id
    table = np.full((footage.count, 3), np.nan, "<f8")
    table[columns["frame"][own]] = np.column_stack([columns[name][own] for name in ("x", "y", "speed")])
    if not snapshot.clock.known:
        table[:, 2] = np.nan
    return table.tobytes()


def export(job: ExportJob) -> dict[str, Any]:
    """How far an export has come."""
    return {
        "progress": job.progress,
        "file": job.file and _shown(job.file.name),
        "error": _shown(job.error),
        "warnings": job.warnings,
    }


def _recorded_rate(footage: Footage) -> float | None:
    """The mean rate at which it was filmed, if the source records that."""
    if not (footage.clock.recorded and footage.times[-1]):
        return None
    return float((footage.count - 1) / footage.times[-1] * footage.clock.slowdown)


def _target(snapshot: Snapshot, id: int) -> dict[str, Any]:
    target, stretches = snapshot.edits.targets[id], snapshot.stretches[id]
    marks = sorted(target.marks.items())
    work = tuple(
        (one.span, sum(way.done for way in one.passes), one.solved is None, *snapshot.accepted_in(one))
        for one in stretches
    )
    return {
        "id": id,
        "label": _shown(target.label),
        "colour": "#" + bytes(colour_of(id)[::-1]).hex(),
        "marks": [{"frame": frame, "box": box} for frame, box in marks],
        "pending": [(one.span.first, one.span.last) for one in stretches if one.solved is None],
        "version": str(hash((*marks, work))),  # so that the page fetches only the paths that have changed
    }


def _shown(text: str | None) -> str | None:
    """A file's name may hold bytes that are not Unicode, and JSON cannot."""
    return text and text.encode(errors="replace").decode()
