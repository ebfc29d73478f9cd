"""The one interface to frames, wherever they come from."""

import numbers
import reprlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tracker.base.errors import InputError, SourceError, StateError
from tracker.base.limits import MAX_FRAME_SIDE
from tracker.base.records import Frame, PixelSize
from tracker.media.clock import Clock
from tracker.media.original import Original, describe
from tracker.media.readers import Reader
from tracker.media.recording import Recording


class Playback(NamedTuple):
    """A video file as a player sees it: its mean rate, its frames' own times, and its pixels' shape."""

    path: Path
    rate: Fraction
    times: np.ndarray
    pixel_aspect: Fraction


@dataclass(eq=False)
class Source:
    """Frames in order, from `start` on or from wherever `seek` puts it. Use it from one thread, and close it.

    Attributes:
        name: What to call it in a message. It holds no password.
        clock: How its frames are timed.
        start: The first frame that was asked for.
        end: The first frame that was asked to be left out.
        length: How many frames to expect from `start` on, if known. It comes from a video's header, which is
            quick to read and may be wrong. `count` is exact.
        live: Whether frames are dropped while the reader is busy. They are numbered as they are handed out.
        recording: What `seek` moves in, if it can.
        video: The video file or URL that it reads, if that can be opened again for its sound.
        files: What it reads, which no output may overwrite.
        truth: For an OTB folder, each target's (N, 4) ground truth.
        scale: The size of a pixel that a picture file records.
        camera: Whether it is one of this machine's own.
    """

    name: str
    reader: Reader
    clock: Clock
    start: int = 0
    end: int | None = None
    length: int | None = None
    live: bool = False
    recording: Recording | None = None
    video: Path | str | None = field(default=None, repr=False)
    files: Sequence[Path] = ()
    truth: Sequence[np.ndarray] = ()
    scale: PixelSize | None = None
    camera: bool = False
    _handed_out: int = field(default=0, init=False)
    _size: tuple[int, ...] | None = field(default=None, init=False)

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.read, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def seekable(self) -> bool:
        """Whether it has `seek`, `count` and `times`. Cameras, URLs, pipes and generators do not."""
        return self.recording is not None

    @property
    def count(self) -> int:
        """The exact number of frames, whatever `start` and `end` are."""
        return len(self._recording().times)

    @property
    def times(self) -> np.ndarray:
        """The time in seconds that each of those frames has when it is read."""
        return self.clock.taken(np.arange(self.count), self._recording().times)

    @property
    def fps(self) -> float:
        """The mean rate at which it plays."""
        return self.clock.fps or self.clock.rate

    def played_at(self, frame: Frame) -> float | None:
        """When a video or a live source shows a frame. None for those that play steadily, at `fps`."""
        keeps_time = (self.live or self.original is not None) and self.clock.fps is None
        return frame.time * self.clock.slowdown if keeps_time else None

    @cached_property
    def original(self) -> Original | None:
        """What a video has besides its pictures. None for any other source."""
        return None if self.video is None else describe(self.video, self.name)

    @property
    def pixel(self) -> PixelSize:
        """The size of a pixel, as far as the source records it."""
        return self.scale or PixelSize(float(self.original.pixel_aspect) if self.original else 1.0)

    @property
    def ready(self) -> bool:
        """Whether `read` would return without waiting for a frame to arrive."""
        return self.reader.ready

    @property
    def interrupted(self) -> bool:
        """Whether the source was interrupted or closed."""
        return self.reader.interrupted

    def read(self) -> Frame | None:
        """The next frame, or None at the end."""
        if self.live and self._handed_out == self.length:
            return None
        if self.live and not self._handed_out:
            for _ in range(self.start):
                if self.reader.read() is None:
                    break
        frame = self.reader.read()
        if frame is None:
            if self._handed_out or self.interrupted:
                return None
            where = f" from frame {self.start} on" if self.start else ""
            raise SourceError(f"{self.name} has no frames{where}")
        index = self.start + self._handed_out if self.live else frame.index
        self._check(frame.image, index)
        self._handed_out += 1
        return Frame(
            index, frame.time if self.live else float(self.clock.taken(index, frame.time)), frame.image
        )

    def seek(self, first: int, last: int | None = None) -> None:
        """Make `read` give the frames from `first` to `last`, both included, backwards if `last` is lower.

        Without `last` it reads on to `end`.
        """
        recording, count = self._recording(), self.count
        for index in (first, first if last is None else last):
            if not isinstance(index, numbers.Integral) or not 0 <= index < count:
                raise InputError(f"{self.name} has frames 0 to {count - 1}, and no frame {index!r}")
        if last is not None and last < first:
            self.reader.restart(recording.backwards(int(last), int(first) + 1))
        else:
            self.reader.restart(recording.forwards(int(first), self.end if last is None else int(last) + 1))

    def has_frame(self, index: int) -> bool:
        """Whether it has this frame, which was not read. A live source ends where its recording does."""
        if self.seekable:
            return index < self.count
        return not self.live and (self.interrupted or self.start + self._handed_out == self.end)

    def playback(self) -> Playback | None:
        """A video file as another program will play it, whatever `fps` is. None for any other source."""
        if not (isinstance(self.video, Path) and self.recording and self.original):
            return None
        return Playback(self.video, self.original.mean_rate, self.recording.times, self.original.pixel_aspect)

    def interrupt(self) -> None:
        """Make `read` report the end, even while it waits. Safe in a signal handler."""
        self.reader.interrupted = True

    def close(self) -> None:
        """Stop reading, and release the file or the camera."""
        self.reader.close()
        if self.recording is not None:
            self.recording.close()

    def _recording(self) -> Recording:
        if self.recording is None:
            raise StateError(f"{self.name} can only be read once, forwards: save it as a file first")
        return self.recording

    def _check(self, image: object, index: int) -> None:
        if not isinstance(image, np.ndarray) or image.ndim not in (2, 3):
            raise InputError(f"frame {index} of {self.name} is not a picture: {reprlib.repr(image)}")
        height, width = size = image.shape[:2]
        self._size = self._size or size
        if max(size) > MAX_FRAME_SIDE:
            raise InputError(
                f"{self.name} is {width}x{height}, past the limit of {MAX_FRAME_SIDE:,} pixels a side"
            )
        if size != self._size:
            raise InputError(size_change(f"frame {index} of {self.name}", size, self._size))


def size_change(what: str, shape: tuple[int, ...], before: tuple[int, ...]) -> str:
    """The message for a frame of another size than those before it."""
    return f"{what} is {shape[1]}x{shape[0]}, but the frames before it are {before[1]}x{before[0]}"
