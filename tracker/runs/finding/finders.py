"""The finders by name, and a search of some footage with one."""

import hashlib
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from tracker.base.errors import InputError, SourceError
from tracker.base.limits import MAX_TARGETS
from tracker.runs.finding.found import Found, Search
from tracker.runs.tracks.footage import Footage, pictures
from tracker.runs.tracks.sightings import NO_SIGHTINGS
from tracker.runs.tracks.stepping import NewTracker, Progress, Read

if TYPE_CHECKING:
    from tracker.runs.finding.detectors import Look

_EVERY = 5  # Frames from one look of a user's function to the next. Faces are looked for on every frame.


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
        if count is not None and what != "motion":
            raise InputError("count is only for motion")
        if every is not None and not (what == "faces" or callable(what)):
            raise InputError("every is only for faces and functions")
        if count is not None and not (_is_counting_number(count) and count <= MAX_TARGETS):
            raise InputError(f"count must be a whole number from 1 to {MAX_TARGETS:,}, not {count!r}")
        if every is not None and not _is_counting_number(every):
            raise InputError(f"every must be a whole number of frames, from 1, not {every!r}")
        if not isinstance(label, str | None):
            raise InputError(f"a label must be text, not {label!r}")
        return cls(what, count, every, label)

    @classmethod
    def all_of(cls, texts: Iterable[str], every: int | None) -> list[Self]:
        """Those of the flags `--find` and `--find-every`."""
        finders = [cls.of(text) for text in texts]
        if len({finder.what for finder in finders}) < len(finders):
            raise InputError("--find names the same finder twice: give each once")
        if every is not None and not any(finder.what == "faces" for finder in finders):
            raise InputError("--find-every is for --find faces: other finders use every frame that they have")
        return [cls.of("faces", every=every) if one.what == "faces" else one for one in finders]

    @property
    def step(self) -> int:
        """Frames from one look to the next, for faces or a function."""
        return int(self.every or (1 if self.what == "faces" else _EVERY))

    def key(self, spec: str) -> str:
        """All that its result depends on, where it links with that tracker. A function has no such name."""
        if self.what == "motion":
            return f"motion:{self.count}" if self.count else "motion"
        if not isinstance(self.what, Path):
            return f"{'faces' if self.what == 'faces' else 'a function'}, every {self.step}, by {spec}"
        try:
            with self.what.open("rb") as file:
                return f"the file {hashlib.file_digest(file, 'sha256').hexdigest():.32}, by {spec}"
        except OSError as error:
            raise SourceError(f"cannot read {self.what}: {error.strerror}") from error

    @property
    def nothing_found(self) -> str:
        """What to say if a search gives no track."""
        sayings = {"faces": "no faces were found", "motion": "nothing that moves was found"}
        return sayings.get(str(self.what), "none of the detections made a track")

    def search(
        self,
        footage: Footage,
        spec: str,
        new_tracker: NewTracker,
        progress: Progress | None,
        cancel: threading.Event | None,
    ) -> Search | None:
        """None if it was cancelled. `spec` names the tracker that `new_tracker` makes."""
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
                tracks, strays = self._tracks(footage, read, new_tracker)
        except _CancelledError:
            return None
        if progress:
            progress(total, total)
        if self.label is not None:
            tracks = [track._replace(label=self.label) for track in tracks]
        return Search(self.key(spec), tracks, strays)

    def look(self) -> "Look":
        """For faces or a function: what is asked about each frame in turn."""
        from tracker.runs.finding.detectors import checked, now_and_then
        from tracker.runs.finding.faces import FaceDetector

        return now_and_then(checked(self.what) if callable(self.what) else FaceDetector(), self.step)

    def _tracks(
        self, footage: Footage, read: Read, new_tracker: NewTracker
    ) -> tuple[list[Found], np.ndarray]:
        # These are imported late, so that opening and exporting a project need neither numba nor SciPy.
        if self.what == "motion":
            from tracker.runs.finding.animals import follow_animals

            return follow_animals(read, footage.frames, self.count), NO_SIGHTINGS
        from tracker.runs.finding import detectionfile
        from tracker.runs.finding.linking import link

        if isinstance(self.what, Path):
            look, every = detectionfile.from_file(self.what, footage.count, footage.shape[1::-1])
        else:
            look, every = self.look(), self.step
        return link(read, footage, look, every, new_tracker, faces=self.what == "faces")


def _is_counting_number(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
