"""A video's sound, encoded again in step with new pictures."""

import contextlib
import logging
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import cast

import numpy as np

from tracker.media.channels import Mixer
from tracker.media.clock import LONGEST_PAUSE, SteadyTime
from tracker.media.libav import Flags, InputContainer, OutputContainer, av, has_flag, picture_stream

_log = logging.getLogger(__name__)

_RATE = 48_000  # samples a second; the one rate that every encoder here takes
_BITS_A_CHANNEL = 64_000  # a second
_JITTER = _RATE // 50  # samples by which a time may be off before sound is cut or silence added
_MANY_FAILURES = 5  # packets; the first few after a jump may fail though nothing is damaged
_RUN_UP_SECONDS = 1.0  # decoders need some sound before the first that counts
_LANGUAGE_CODE = re.compile(r"[a-z]{2,3}(-[A-Za-z]{2})?")  # as in "eng" or "fre-ca"
_DAMAGED = "Warning: parts of sound track %d cannot be decoded, and are silent."


def playable_tracks(source: InputContainer) -> list[int]:
    """The numbers of the sound tracks that can be decoded. It warns of any other."""
    numbers = []
    for number, stream in enumerate(source.streams.audio):
        if stream.codec_context is not None and stream.channels:
            numbers.append(number)
        else:
            _log.warning("Warning: sound track %d cannot be decoded, and is left out.", number + 1)
    return numbers


class Soundtrack:
    """Adds sound track `number` of `source`, from `start` seconds on the file's clock, to `output`."""

    def __init__(
        self, source: InputContainer, number: int, start: float, output: OutputContainer, codec: str
    ) -> None:
        self._source, self._number, self._start, self._output = source, number, start, output
        self._track = track = source.streams.audio[number]
        self._mixer = Mixer(track.layout, _RATE)
        self._layout = self._mixer.layout
        self._channels = self._layout.nb_channels
        self._stream = cast(av.AudioStream, output.add_stream(codec, _RATE, layout=self._layout.name))
        self._stream.bit_rate = _BITS_A_CHANNEL * self._channels
        self._stream.disposition = track.disposition.value  # type: ignore[assignment]
        # A tag may name a person or a place, so only a language's code is kept.
        if track.language and _LANGUAGE_CODE.fullmatch(track.language):
            self._stream.metadata["language"] = track.language
        self._chunks = self._in_step()
        self._waiting = self._silence(0)
        self._written = 0

    def write_until(self, seconds: float) -> None:
        """Encode the sound up to a time, counted from `start`."""
        while (missing := round(seconds * _RATE) - self._written) > 0:
            if not self._waiting.size:
                self._waiting = next(self._chunks)
                continue
            samples, self._waiting = self._waiting[:, :missing], self._waiting[:, missing:]
            # The channels are interleaved, since PyAV 15 miscounts eight that are stored apart.
            frame = av.AudioFrame.from_ndarray(samples.T.flatten()[None], "flt", self._layout)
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
        """Pieces of sound with their times. Damage is skipped, with a warning."""
        failures = 0
        with contextlib.suppress(av.FFmpegError):  # the pictures report a file that breaks off
            for packet, offset in self._packets():
                try:
                    for frame in packet.decode():
                        for seconds, samples in self._mixer.convert(frame):
                            yield None if seconds is None else seconds + offset, samples
                except av.FFmpegError:
                    failures += 1
                    if failures == _MANY_FAILURES:
                        _log.warning(_DAMAGED, self._number + 1)

    def _packets(self) -> Iterator[tuple[av.Packet, float]]:
        """The track's packets from shortly before `start`, each with what to add to its time."""
        source, earliest = self._source, self._start - _RUN_UP_SECONDS
        pictures = picture_stream(source)
        if not (pictures and has_flag(source, Flags.ts_discont)):
            if earliest > (source.start_time or 0) / av.time_base:
                with contextlib.suppress(av.FFmpegError):
                    source.seek(round(earliest * av.time_base))
            yield from ((packet, 0.0) for packet in source.demux(self._track))
            return
        # The sound takes the pictures' jumps as its own, so that the two stay in step after a join.
        steady = SteadyTime(1 / float(pictures.average_rate or pictures.guessed_rate or 1), may_leap=True)
        now = None
        for packet in source.demux(pictures, self._track):
            own = None if packet.dts is None else float(packet.dts * packet.time_base)
            if packet.stream is pictures:
                now = now if own is None else steady(own)
            elif own is None or now is None:
                yield packet, steady.offsets[-1]
            else:
                # Near a join, sound of either recording may be stored among the pictures of the other.
                miss, offset = min((abs(own + offset - now), offset) for offset in steady.offsets[-2:])
                if miss < LONGEST_PAUSE and own + offset >= earliest:
                    yield packet, offset

    def _silence(self, count: int) -> np.ndarray:
        return np.zeros((self._channels, count), np.float32)
