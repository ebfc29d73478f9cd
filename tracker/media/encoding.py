"""Pictures into video files that browsers play, and that stay playable however the program ends."""

import contextlib
import os
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Self, cast

import numpy as np

from tracker.base.errors import InputError, OutputError
from tracker.base.files import Drafts, FileDraft, cannot_write
from tracker.media.libav import Filters, av, open_input
from tracker.media.original import Original
from tracker.media.rgb import ColourTags, usual_matrix
from tracker.media.sound import Soundtrack, playable_tracks


class _Encoding(NamedTuple):
    container: str
    container_options: dict[str, str]
    picture: str
    picture_options: dict[str, str]
    sound: str


_H264 = {"preset": "veryfast", "crf": "20"}
_VP9 = {"deadline": "realtime", "cpu-used": "8", "lag-in-frames": "0", "crf": "30", "b": "0"}
# An MP4 is written in fragments of half a second, so that a killed run leaves a file that plays.
_FRAGMENTS = {"movflags": "delay_moov+default_base_moof", "frag_duration": "500000"}
_ENCODINGS = {
    ".mp4": _Encoding("mp4", _FRAGMENTS, "libx264", _H264, "aac"),
    ".m4v": _Encoding("mp4", _FRAGMENTS, "libx264", _H264, "aac"),
    ".mov": _Encoding("mov", _FRAGMENTS, "libx264", _H264, "aac"),
    ".mkv": _Encoding("matroska", {}, "libx264", _H264, "aac"),
    ".avi": _Encoding("avi", {}, "libx264", _H264 | {"bf": "0"}, "pcm_s16le"),  # it has no times of showing
    ".webm": _Encoding("webm", {}, "libvpx-vp9", _VP9, "libopus"),
}
_LIMITED_RANGE = 1
_MILLISECOND = Fraction(1, 1000)


class VideoWriter:
    """Encodes 8-bit BGR pictures, all of the first one's size, on a thread. An odd size is padded to even.

    Args:
        file: Its suffix chooses the format.
        fps: The rate, or the usual rate of pictures that come with times.
        original: The video whose clock, pixel aspect, colour and, given times, sound to keep.
    """

    def __init__(self, file: FileDraft, fps: float, *, original: Original | None = None) -> None:
        self.path = file.path
        if self.path.suffix.lower() not in _ENCODINGS:
            raise OutputError(
                f"cannot write the video {self.path}: end its name in one of {', '.join(_ENCODINGS)}"
            )
        self._rate = Fraction(fps).limit_denominator(10**6)  # NTSC rates come back as 30000/1001 and the like
        self._file, self._original = file, original
        self._encoder: _Encoder | None = None
        self._thread = ThreadPoolExecutor(1, "tracker-writer")
        self._pending: Future[None] | None = None
        self._shape: tuple[int, ...] | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def write(self, image: np.ndarray, seconds: float | None = None) -> None:
        """Append a picture. Give `seconds`, its time in the source, for every picture or for none."""
        if self._closed:
            raise OutputError(f"cannot write {self.path}: it is closed")
        self._shape = self._shape or (*image.shape[:2], 3)
        if image.shape != self._shape or image.dtype != np.uint8:
            raise InputError(
                f"{self.path} takes uint8 frames of shape {self._shape}, not {image.dtype} {image.shape}"
            )
        # Always a copy, so the caller may use its array again while this one is encoded.
        padded = np.pad(image, [(0, side % 2) for side in image.shape[:2]] + [(0, 0)])
        self._wait()
        self._pending = self._thread.submit(self._encode, padded, seconds)

    def close(self) -> None:
        """Finish the file, and raise if any of it could not be written."""
        if self._closed:
            return
        self._closed = True
        with self._thread:
            try:
                self._wait()
            finally:
                if self._encoder is not None:
                    self._pending = self._thread.submit(self._encoder.finish)
                    self._wait()

    def _encode(self, image: np.ndarray, seconds: float | None) -> None:
        if self._encoder is None:
            self._encoder = _Encoder(self._file, image.shape, self._rate, self._original, seconds)
        self._encoder.write(image, seconds)

    def _wait(self) -> None:
        pending, self._pending = self._pending, None
        try:
            if pending is not None:
                pending.result()
        except av.FFmpegError as error:
            raise cannot_write(self.path, f"the encoder failed: {error.strerror}") from None


def write_video(path: Path, images: Iterable[np.ndarray], fps: float) -> None:
    """Write a whole video of pictures at a steady rate."""
    with Drafts() as drafts:
        with VideoWriter(drafts.file(path), fps) as writer:
            for image in images:
                writer.write(image)
        drafts.commit()


class _Encoder:
    """An open output, whose time 0 is `start` seconds into the source."""

    def __init__(
        self,
        file: FileDraft,
        shape: tuple[int, ...],
        rate: Fraction,
        original: Original | None,
        start: float | None,
    ) -> None:
        encoding = _ENCODINGS[file.path.suffix.lower()]
        self._start, self._period = start or 0.0, 1 / rate
        self._tick = self._period if start is None else _MILLISECOND
        if original and start is not None:  # an AVI spends an empty frame on every tick
            self._tick = original.coarse_tick if encoding.container == "avi" else original.tick
        self._stamp = -1
        self._last: av.Packet | None = None
        self._sink = _Sink(file)
        self._to_yuv: Filters | None = None
        options = encoding.container_options | {"flush_packets": "1"}
        self._output = av.open(self._sink, "w", encoding.container, container_options=options)
        stream = self._output.add_stream(
            encoding.picture, rate, encoding.picture_options, time_base=self._tick
        )
        self._stream = cast(av.VideoStream, stream)
        codec = self._stream.codec_context
        codec.height, codec.width = shape[:2]
        codec.thread_type = "FRAME"  # slices would make the file larger
        codec.colorspace, codec.color_range = usual_matrix(codec.width, codec.height), _LIMITED_RANGE
        codec.color_primaries, codec.color_trc = original.colour if original else ColourTags()
        aspect = original.pixel_aspect if original else Fraction(1)
        if encoding.container == "webm":  # PyAV cannot mark the pixels of VP9, so they are made square
            codec.width = 2 * max(round(codec.width * aspect / 2), 1)
        else:
            codec.sample_aspect_ratio = aspect
        self._inputs = contextlib.ExitStack()
        self._sounds: list[Soundtrack] = []
        if original and start is not None:
            with open_input(original.where) as source:
                numbers = playable_tracks(source)
            for number in numbers:  # each reads the file on its own, however the tracks are interleaved
                source = self._inputs.enter_context(open_input(original.where))
                self._sounds.append(
                    Soundtrack(source, number, original.first_time + start, self._output, encoding.sound)
                )

    def write(self, image: np.ndarray, seconds: float | None) -> None:
        # Times must rise, though two pictures can come within one tick.
        self._stamp = max(
            self._stamp + 1, 0 if seconds is None else round((seconds - self._start) / self._tick)
        )
        frame, codec = av.VideoFrame.from_numpy_buffer(image, "bgr24"), self._stream.codec_context
        self._to_yuv = self._to_yuv or Filters(
            frame,
            f"scale={codec.width}:{codec.height}:out_color_matrix={codec.colorspace}:out_range=tv",
            "format=yuv420p",
        )
        frame = self._to_yuv(frame)
        frame.pts, frame.time_base = self._stamp, self._tick
        self._mux(frame)
        for sound in self._sounds:
            sound.write_until(float(self._stamp * self._tick))
        self._sink.check()

    def finish(self) -> None:
        with self._inputs, self._output:
            self._mux(None)
            self._mux_last(max(round(self._period / self._tick), 1))
            for sound in self._sounds:
                sound.write_until(float(self._stamp * self._tick + self._period))
                sound.finish()
        self._sink.check()

    def _mux(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            if self._last is not None:
                self._mux_last((packet.dts or 0) - (self._last.dts or 0))
            self._last = packet

    def _mux_last(self, ticks: int) -> None:
        """A packet waits for the next, since a fragment must say how long its picture lasts."""
        packet, self._last = self._last, None
        if packet is not None:
            packet.duration = ticks
            self._output.mux(packet)


class _Sink:
    """A file for FFmpeg that keeps its first failure for `check`. PyAV would print one that was raised."""

    def __init__(self, file: FileDraft) -> None:
        self._file = file
        self._failure: OutputError | None = None
        self._position = 0

    def seekable(self) -> bool:
        return self._file.target is not None

    def write(self, data: bytes) -> int:
        if self._failure is None:
            try:
                if self.seekable():
                    self._file.seek(self._position)
                self._file.write(data)
            except OutputError as error:
                self._failure = error
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset  # FFmpeg's writers only ever count from the start
        return offset

    def tell(self) -> int:
        return self._position

    def check(self) -> None:
        if self._failure is not None:
            raise self._failure
