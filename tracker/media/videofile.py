"""A video file as a recording. Frame N is the Nth that the decoder gives from the start, however reached."""

import contextlib
import itertools
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from tracker.errors import SourceError
from tracker.media.decoding import BrokenOffError, Decoder
from tracker.media.libav import Converter, av
from tracker.media.readers import Frames
from tracker.media.timeline import Timeline, scan
from tracker.records import Frame

BACKWARDS_BYTES = 256 * 2**20  # of decoded frames, held to be handed out in reverse
_SHORTEST_BLOCK = 16  # frames; a jump for each would cost more than decoding them

_Decoded = Iterator[tuple[int, float, av.VideoFrame]]


def read_through(decoder: Decoder, start: int, stop: int | None) -> Frames:
    """The frames from `start` to `stop - 1` of a pipe or a file on a server, which cannot be jumped in."""
    with contextlib.closing(decoder):
        convert = None
        for index, seconds, frame in itertools.islice(_from_start(decoder), stop):
            convert = convert or Converter(frame)
            if index >= start:
                yield Frame(index, seconds, convert(frame))


class VideoFile:
    """The `Recording` in a video file. Reading from its start needs no timeline, and so begins at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._decoder = Decoder(path, str(path))
        self.fps, self.declared_count = self._decoder.fps, self._decoder.declared_count
        self._unread = True
        self._converter: Converter | None = None

    @property
    def times(self) -> np.ndarray:
        return self._timeline.times

    def forwards(self, start: int, stop: int | None) -> Frames:
        for index, seconds, frame in self._decoded(start, stop):
            yield Frame(index, seconds, self._convert(frame))

    def backwards(self, start: int, stop: int) -> Frames:
        """Decodes a block forwards and hands it out in reverse, then the block before it."""
        room = max(BACKWARDS_BYTES // self._decoder.frame_bytes, 1)
        while stop > start:
            first = self._timeline.key_before(stop - _SHORTEST_BLOCK)
            if first < stop - room:
                first = max(self._timeline.key_before(stop - 1), stop - room)
            first = max(first, start)
            block = list(self._decoded(first, stop))
            while block:
                index, seconds, frame = block.pop()
                yield Frame(index, seconds, self._convert(frame))
            stop = first

    def close(self) -> None:
        self._decoder.close()

    @cached_property
    def _timeline(self) -> Timeline:
        return scan(self.path)

    def _convert(self, frame: av.VideoFrame) -> np.ndarray:
        assert self._converter is not None
        return self._converter(frame)

    def _decoded(self, start: int, stop: int | None) -> _Decoded:
        if start and self._converter is None:
            next(self._rewind(), None)
        frames = (self._jump(start) if start else None) or itertools.islice(self._rewind(), start, None)
        return itertools.islice(frames, None if stop is None else max(stop - start, 0))

    def _rewind(self) -> _Decoded:
        if not self._unread:  # opened anew, since not every format can jump to its very start
            self._decoder.close()
            self._decoder = Decoder(self.path, str(self.path))
        self._unread = False
        for index, seconds, frame in _from_start(self._decoder):
            self._converter = self._converter or Converter(frame)
            yield index, seconds, frame

    def _jump(self, start: int) -> _Decoded | None:
        """The frames from `start` on, decoded from the key frame before it, if that can be found."""
        timeline = self._timeline
        key = timeline.key_before(start)
        wanted = timeline.stamps[start] if timeline.stamps_rise and start < len(timeline.stamps) else None
        # Some formats land past their aim, so the second try aims at the key frame before.
        for aim in (key, timeline.key_before(key - 1)) if key else ():
            frames = self._decoder.jump(timeline.stamps[key], timeline.stamps[aim], wanted)
            if frames is None:
                continue
            if wanted is None:
                return itertools.islice(self._numbered(frames, key), start - key, None)
            return self._numbered(itertools.dropwhile(lambda frame: (frame.pts or 0) < wanted, frames), start)
        return None

    def _numbered(self, frames: Iterator[av.VideoFrame], index: int) -> _Decoded:
        timeline = self._timeline
        try:
            for frame in frames:
                if index == len(timeline.times):  # the file has grown since it was scanned
                    return
                if frame.pts != timeline.stamps[index] and not self._decoder.shuffled:
                    raise BrokenOffError(f"frame {index} is not where the file lists it")
                yield index, float(timeline.times[index]), frame
                index += 1
        except BrokenOffError as error:
            raise _broken_off(self._decoder, index, error) from None


def _from_start(decoder: Decoder) -> _Decoded:
    count = 0
    try:
        for seconds, frame in decoder.timed(decoder.decode(decoder.packets())):
            yield count, seconds, frame
            count += 1
    except BrokenOffError as error:
        raise _broken_off(decoder, count, error) from None  # FFmpeg's own error may quote a password


def _broken_off(decoder: Decoder, count: int, cause: BrokenOffError) -> SourceError:
    declared = decoder.declared_count or 0
    return SourceError(
        f"{decoder.name} is truncated or damaged: it breaks off after {count}"
        f"{f' of about {declared}' if declared > count else ''} frames ({cause}). "
        f"Copy it again, or end at frame {count}"
    )
