"""A project's source: how to open it again, and how to tell that it is still the same."""

import hashlib
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from tracker.base.errors import InputError, SourceError
from tracker.base.records import PixelSize
from tracker.media.clock import Clock
from tracker.media.showing import Presentation
from tracker.media.source import Source
from tracker.media.sources import SourceLike, open_source
from tracker.results.measuring.sameness import PictureLog
from tracker.runs.tracks.cuts import Changes

# Saved projects hold the fingerprint, so neither these nor its recipe may change within a format.
_SAMPLES, _SAMPLE_BYTES = 16, 2**16


@dataclass(frozen=True, eq=False)
class Footage:
    """Frames that can be read again, in any order.

    Attributes:
        name: What to call it in a message.
        where: An absolute path or glob, or the frames themselves.
        options: Those of `open_source` that the user set, but for the rate.
        frames: The numbers of the frames in use.
        times: The source's own time for every frame, in use or not.
        clock: How those become the times at which the frames were taken.
        pixel: What the source records of a pixel's size.
        presentation: For a video, how its stored pictures are shown.
        shape: That of a frame's array.
        files: What it reads, which no output may overwrite.
        fingerprint: A hash of samples from those files.
    """

    name: str
    where: SourceLike
    options: dict[str, Any]
    frames: range
    times: np.ndarray
    clock: Clock
    pixel: PixelSize
    presentation: Presentation | None
    shape: tuple[int, ...]
    files: Sequence[Path]
    fingerprint: str
    _comparing: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    @classmethod
    def of(cls, where: SourceLike, **options: Any) -> Self:
        """Look a source over. The options are those of `open_source`."""
        with open_source(where, **options) as source:
            if source.recording is None:
                raise InputError(
                    f"{source.name} can only be read once, and not both ways: save it as a file first"
                )
            first = source.read()
            assert first is not None
            frames = range(source.count)[source.start : source.end]
            if source.video is None or source.length != len(frames):
                source.seek(frames[-1])
                for _ in source:  # a file that breaks off says so only to a reader that gets there
                    pass
            return cls(
                source.name,
                _absolute(source.name) if source.files else where,
                {name: np.asarray(value).item() for name, value in options.items() if value is not None},
                frames,
                source.recording.times,
                source.clock,
                source.pixel,
                source.original.presentation if source.original else None,
                first.image.shape,
                source.files,
                fingerprint_of(source.files, source.count),
            )

    @property
    def count(self) -> int:
        """How many frames the source has, in use or not."""
        return len(self.times)

    @cached_property
    def changes(self) -> Changes:
        """Those between its frames, as far as they have been read."""
        return Changes(self.count)

    def open(self, fps: float | None = None) -> Source:
        """A source of its own for the caller, who closes it."""
        if fingerprint_of(self.files, self.count) != self.fingerprint:
            raise SourceError(f"{self.name} has changed since the project was opened: put it back as it was")
        return open_source(self.where, fps=fps, **self.options)

    def repeated(self, frames: np.ndarray) -> np.ndarray:
        """Whether each of these frames repeats the picture before it. The first call reads the footage."""
        with self._comparing:
            return self._picture_log.repeated(frames)

    @cached_property
    def _picture_log(self) -> PictureLog:
        log = PictureLog()
        with self.open() as source:
            for index, image in zip(self.frames, pictures(source, self.frames), strict=True):
                log.add(index, image)
        return log


def pictures(source: Source, frames: range) -> Iterator[np.ndarray]:
    """Those of successive frames, forwards or backwards."""
    source.seek(frames[0], frames[-1])
    for index in frames:
        frame = source.read()
        if frame is None:
            raise SourceError(f"{source.name} has changed, and no longer has a frame {index}")
        yield frame.image


def _absolute(name: str) -> Path:
    path = Path(name if os.path.lexists(name) else os.path.expanduser(name)).absolute()  # noqa: PTH111
    return path.parent.resolve() / path.name


def fingerprint_of(files: Sequence[Path], frames: int) -> str:
    """Hashes the sizes and evenly spaced samples, so that it is quick however long the footage is."""
    last = min(len(files), frames) - 1  # any ground truth comes after the images
    chosen = [files[index] for index in _spread(last, _SAMPLES)]
    digest = hashlib.sha256()
    for path in chosen:
        try:
            with path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                digest.update(b"%d " % size)
                for offset in _spread(max(size - _SAMPLE_BYTES, 0), _SAMPLES):
                    file.seek(offset)
                    digest.update(file.read(_SAMPLE_BYTES))
        except OSError as error:
            raise SourceError(f"cannot read {path}: {error.strerror}") from error
    return digest.hexdigest()[:32]


def _spread(last: int, count: int) -> list[int]:
    """Up to `count` whole numbers from 0 to `last`, both included."""
    return sorted({last * step // (count - 1) for step in range(count)}) if last >= 0 else []
