"""A video's sound, encoded again in step with new pictures."""

import contextlib
from collections.abc import Iterator
from fractions import Fraction
from typing import cast

import numpy as np

from tracker.media.libav import InputContainer, OutputContainer, av

_RATE = 48_000  # samples a second; the one rate that every encoder here takes
_BITS_A_CHANNEL = 96_000  # a second
_JITTER = _RATE // 50  # samples by which a time may be off before sound is cut or silence added
_RUN_UP_SECONDS = 1.0  # decoders need some sound before the first that counts


class Soundtrack:
    """Adds the first sound track of `source`, from `start` seconds on its clock, to `output`."""

    def __init__(self, source: InputContainer, start: float, output: OutputContainer, codec: str) -> None:
        self._source, self._start, self._output = source, start, output
        self._channels = min(source.streams.audio[0].channels, 2)
        self._layout = "mono" if self._channels == 1 else "stereo"
        self._stream = cast(av.AudioStream, output.add_stream(codec, _RATE, layout=self._layout))
        self._stream.bit_rate = _BITS_A_CHANNEL * self._channels
        self._chunks = self._in_step()
        self._waiting = self._silence(0)
        self._written = 0

    @staticmethod
    def is_in(source: InputContainer) -> bool:
        """Whether there is sound that can be decoded."""
        streams = source.streams.audio
        return bool(streams and streams[0].codec_context is not None and streams[0].channels)

    def write_until(self, seconds: float) -> None:
        """Encode the sound up to a time, counted from `start`."""
        while (missing := round(seconds * _RATE) - self._written) > 0:
            if not self._waiting.size:
                self._waiting = next(self._chunks)
                continue
            samples, self._waiting = self._waiting[:, :missing], self._waiting[:, missing:]
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", self._layout)
            frame.rate, frame.time_base, frame.pts = _RATE, Fraction(1, _RATE), self._written
            self._output.mux(self._stream.encode(frame))
            self._written += frame.samples

    def finish(self) -> None:
        """Write what the encoder still holds."""
        self._output.mux(self._stream.encode(None))

    def _in_step(self) -> Iterator[np.ndarray]:
        """Samples from `start` on, without end: silence fills the gaps, and follows the last."""
        done = 0
        for seconds, samples in self._decoded():
            gap = 0 if seconds is None else round((seconds - self._start) * _RATE) - done
            if done and abs(gap) < _JITTER:
                gap = 0
            for filled in range(0, gap, _RATE):
                yield self._silence(min(gap - filled, _RATE))
            samples = samples[:, max(-gap, 0) :]
            done += max(gap, 0) + samples.shape[1]
            yield samples
        while True:
            yield self._silence(_RATE)

    def _decoded(self) -> Iterator[tuple[float | None, np.ndarray]]:
        """Pieces of sound with their times. Damage is skipped, since the pictures report it."""
        resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}  # broadcasts change their form midway
        if self._start - _RUN_UP_SECONDS > (self._source.start_time or 0) / av.time_base:
            with contextlib.suppress(av.FFmpegError):
                self._source.seek(round((self._start - _RUN_UP_SECONDS) * av.time_base))
        with contextlib.suppress(av.FFmpegError):
            for packet in self._source.demux(self._source.streams.audio[0]):
                with contextlib.suppress(av.FFmpegError):
                    for frame in packet.decode():
                        form = frame.format.name, frame.layout.name, frame.rate
                        if form not in resamplers:
                            resamplers[form] = av.AudioResampler("fltp", self._layout, _RATE)
                        for piece in resamplers[form].resample(frame):
                            yield piece.time, piece.to_ndarray()

    def _silence(self, count: int) -> np.ndarray:
        return np.zeros((self._channels, count), np.float32)
