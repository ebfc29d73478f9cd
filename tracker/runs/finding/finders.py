"""The finders by name, and a search of some footage with one."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np

from tracker.base.errors import InputError
from tracker.base.limits import MAX_TARGETS
from tracker.runs.finding.found import Found, Read
from tracker.runs.project.footage import Footage, pictures
from tracker.runs.project.passes import NewTracker
from tracker.runs.project.solver import Progress

EVERY = 5  # Frames from one look of a detector to the next.


class _CancelledError(Exception):
    pass


@dataclass(frozen=True)
class Finder:
    """`what` is "faces", "motion", a detector's file or a function. The rest is as in `Project.find`."""

    what: str | Path | Callable[[np.ndarray], Any]
    count: int | None = None
    every: int | None = None
    label: str | None = None

    @classmethod
    def of(cls, what: Any, count: Any = None, every: int | None = None, label: str | None = None) -> Self:
        """Check a user's arguments. The count may be written in the name, as in "motion:5"."""
        if isinstance(what, str) and (
            named := re.fullmatch(r"(faces|motion)(?::(.{0,20}))?", what.strip().lower())
        ):
            what, written = named.groups()
            count = count if written is None else int(written) if written.isdecimal() else written
        elif isinstance(what, str | os.PathLike):
            if not os.path.lexists(what):
                raise InputError(
                    f"there is no finder or file {os.fspath(what)!r}: give faces, motion[:COUNT] or a "
                    "detector's file"
                )
            what = Path(what).absolute()
        elif not callable(what):
            raise InputError(f"a finder is faces, motion, a detector's file or a function, not {what!r}")
        for name, value, fits in (
            ("count", count, what == "motion"),
            ("every", every, what == "faces" or callable(what)),
        ):
            if value is not None and not fits:
                raise InputError(
                    f"{name} is only for {'motion' if name == 'count' else 'faces and functions'}"
                )
            if value is not None and (
                isinstance(value, bool)
                or not isinstance(value, Integral)
                or not 1 <= int(value) <= MAX_TARGETS
            ):
                raise InputError(f"{name} must be a whole number from 1 to {MAX_TARGETS:,}, not {value!r}")
        if not isinstance(label, str | None):
            raise InputError(f"a label must be text, not {label!r}")
        return cls(what, count, every, label)

    @property
    def nothing_found(self) -> str:
        """What to say if a search gives no track."""
        sayings = {"faces": "no faces were found", "motion": "nothing that moves was found"}
        return sayings.get(str(self.what), "none of the detections made a track")

    def search(
        self,
        footage: Footage,
        new_tracker: NewTracker,
        progress: Progress | None,
        cancel: threading.Event | None,
    ) -> list[Found]:
        """The tracks, or none if it was cancelled."""
        done, total = 0, len(footage.frames) * 5 // 4 + 1  # A share is read twice, which is not known ahead.

        def read(frames: range) -> Iterator[np.ndarray]:
            nonlocal done
            for image in pictures(source, frames):
                if cancel and cancel.is_set():
                    raise _CancelledError
                done = min(done + 1, total - 1)
                if progress:
                    progress(done, total)
                yield image

        try:
            with footage.open() as source:
                tracks = self._tracks(footage, read, new_tracker)
        except _CancelledError:
            return []
        if progress:
            progress(total, total)
        return tracks if self.label is None else [track._replace(label=self.label) for track in tracks]

    def _tracks(self, footage: Footage, read: Read, new_tracker: NewTracker) -> list[Found]:
        # These are imported late, so that opening and exporting a project need neither numba nor SciPy.
        if self.what == "motion":
            from tracker.runs.finding.animals import follow_animals

            return follow_animals(read, footage.frames, self.count)
        from tracker.runs.finding import detectionfile, detectors
        from tracker.runs.finding.linking import link

        if isinstance(self.what, Path):
            look, every = detectionfile.from_file(self.what, footage.count, footage.shape[1::-1])
        else:
            every = self.every or EVERY
            look = detectors.now_and_then(
                detectors.faces() if isinstance(self.what, str) else detectors.checked(self.what), every
            )
        return link(read, footage.frames, look, every, new_tracker, generous=self.what == "faces")
