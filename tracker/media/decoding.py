"""One pass of FFmpeg's decoder over a video, and the checks that the video is whole."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tracker.base.errors import SourceError
from tracker.base.opencv import cv2
from tracker.media.clock import DEFAULT_FPS, Clock, SteadyTime
from tracker.media.libav import Flags, InputContainer, av, has_flag, open_input, picture_stream

_MOST_THREADS = 16  # FFmpeg advises no more
_LEAST_PLAYING_RATE = 23
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


class BrokenOffError(Exception):
    """A video that ends before it should. The message is the cause."""


class Decoder:
    """An open video file or URL, which messages call `name`."""

    def __init__(self, where: Path | str, name: str) -> None:
        self.where, self.name = where, name
        self.container = self._open()
        stream = picture_stream(self.container)
        if stream is None:
            self.container.close()
            raise self._not_a_video()
        self.stream = stream
        # A raw stream has no times but the rate that its codec may state. FFmpeg makes up 25 for it.
        raw = has_flag(self.container, Flags.no_timestamps) or self.container.format.name.endswith("_pipe")
        self.raw, stated = raw, stream.codec_context.framerate if raw else None
        self.fps = float(stated or stream.average_rate or stream.guessed_rate or DEFAULT_FPS)
        self.clock = Clock(self.fps, not raw or bool(stated), _slowdown(self.container.metadata, self.fps))
        self.tick = stream.time_base or 1
        # An AVI holds only times of decoding, and FFmpeg's guesses at the times of showing are poor.
        self._is_avi = self.container.format.name == "avi"
        self.shuffled = self._is_avi and stream.has_b_frames
        self.wanted: int | None = None  # as given to `jump`. It may be raised while those frames are read
        stream.thread_type = "AUTO"
        # One thread more than there are cores keeps them busy while a frame is converted and tracked.
        stream.thread_count = min(cv2.getNumberOfCPUs() + 1, _MOST_THREADS)

    @property
    def declared_count(self) -> int | None:
        """The number of frames by the header, which may be wrong. A live stream has none."""
        return self.stream.frames or round((self.container.duration or 0) / av.time_base * self.fps) or None

    @property
    def frame_bytes(self) -> int:
        """The memory that a decoded frame takes."""
        bits = self.stream.format.padded_bits_per_pixel if self.stream.format else 32
        return max(self.stream.width * self.stream.height * bits // 8, 1)

    def packets(self) -> Iterator[av.Packet]:
        """The picture's packets from the present place on. Raises `BrokenOffError` if the file is cut."""
        last = None
        try:
            for packet in self.container.demux(self.stream):
                if self._is_avi and not self.shuffled:
                    packet.pts = packet.dts
                if packet.size:
                    # One packet is held back, since the last may be cut. Others are only damaged in transit.
                    if last is not None:
                        yield last
                    last = packet
        except av.FFmpegError as error:
            if last is not None and not last.is_corrupt:
                yield last
            raise BrokenOffError(error.strerror) from error
        if last is not None:
            if last.is_corrupt:
                raise BrokenOffError("its last frame is cut")
            yield last
            if self._ends_early(last):
                raise BrokenOffError("its end is missing")

    def decode(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        """The frames of some packets, in the order of showing. A fault comes after the frames before it."""
        begun, fault = False, None
        try:
            for packet in packets:
                try:
                    for frame in self.stream.decode(packet):
                        begun = True
                        yield frame
                except av.FFmpegError as error:
                    if begun:  # a recording may begin between two key frames
                        raise BrokenOffError(error.strerror) from error
        except BrokenOffError as error:
            fault = error
        try:
            yield from self.stream.decode(None)
        except av.FFmpegError as error:
            fault = fault or BrokenOffError(error.strerror)
        if fault is not None:
            raise fault

    def timed(self, frames: Iterable[av.VideoFrame]) -> Iterator[tuple[float, av.VideoFrame]]:
        """A video's frames from its start, each with its time from the first, which always rises."""
        origin, steady = None, self.steady_time()
        for frame in frames:
            stamp = None if self.raw else frame.dts if self.shuffled else frame.pts
            origin = stamp if origin is None else origin
            yield steady(None if stamp is None or origin is None else self.seconds(stamp - origin)), frame

    def steady_time(self) -> SteadyTime:
        """What makes this video's times rise, in one pass from its start."""
        return SteadyTime(1 / self.fps, may_leap=has_flag(self.container, Flags.ts_discont))

    def seconds(self, ticks: int) -> float:
        """A span of the stream's own clock in seconds."""
        return ticks * self.tick.numerator / self.tick.denominator

    def jump(self, key: int | None, aim: int | None, wanted: int | None) -> Iterator[av.VideoFrame] | None:
        """The frames from the key frame stamped `key` on, if a seek to the stamp `aim` finds it.

        Frames stamped below `wanted` may be left out, if no others build on them.
        """
        if key is None or aim is None:
            return None
        self.wanted = wanted
        try:
            self.container.seek(aim, stream=self.stream)
            packets: Iterator[av.Packet] = itertools.dropwhile(
                lambda p: not p.is_keyframe or (p.pts or 0) < key, self.packets()
            )
            self.stream.codec_context.skip_frame = "DEFAULT"
            # In H.264, leaving out a frame that no other builds on changes nothing else.
            if wanted is not None and self.stream.codec_context.name == "h264":
                packets = self._hurried(packets)
            # Frames stored after a key frame may be shown before it.
            frames = itertools.dropwhile(lambda frame: (frame.pts or 0) < key, self.decode(packets))
            first = next(frames, None)
        except (av.FFmpegError, BrokenOffError):
            return None
        # Some streams refresh their picture in strips, and mark as key frames those that only begin to.
        if first is None or first.pts != key or not first.key_frame:
            return None
        return itertools.chain([first], frames)

    def close(self) -> None:
        """Release the file."""
        self.container.close()

    def _hurried(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        for packet in packets:
            early = (packet.pts or 0) < (self.wanted or 0)
            self.stream.codec_context.skip_frame = "NONREF" if early else "DEFAULT"
            yield packet

    def _open(self) -> InputContainer:
        try:
            return open_input(self.where)
        except av.FFmpegError as error:
            if isinstance(self.where, str):  # no cause is attached, since FFmpeg's holds the password
                raise SourceError(
                    f"cannot open the stream {self.name}: check the address, the password and the network"
                ) from None
            if isinstance(error, PermissionError | FileNotFoundError):
                raise SourceError(f"cannot read {self.name}: {error.strerror}") from error
            raise self._not_a_video() from error

    def _not_a_video(self) -> SourceError:
        return SourceError(f"{self.name} is not a video, or is damaged or cut short: check that it plays")

    def _ends_early(self, last: av.Packet) -> bool:
        """Whether the file promises more than it holds. FFmpeg takes a cut between packets for the end."""
        formats = self.container.format.name.split(",")
        if self._is_avi:  # it counts dropped frames too, and a last few of those leave no packet
            return (last.dts or 0) + (last.duration or 1) + 2 < self.stream.frames
        if "mov" in formats and (entries := getattr(self.stream, "index_entries", ())):  # PyAV 15 has none
            final = entries[len(entries) - 1]
            return final.size > 0 and not final.is_discard and final.pos > (last.pos or 0)
        if isinstance(self.where, Path) and self.where.is_file():
            if "gif" in formats:
                return not _has_gif_trailer(self.where)
            if "matroska" in formats:
                return self.where.stat().st_size < _declared_matroska_size(self.where)
        return False


def _slowdown(tags: dict[str, str], fps: float) -> float:
    """Android stores slow motion and time-lapses at an ordinary rate, with the rate of filming in a tag."""
    tags = {name.lower(): value for name, value in tags.items()}  # Matroska stores names in upper case
    try:
        slowdown = float(tags["com.android.capture.fps"]) / fps
    except (KeyError, ValueError):
        return 1.0
    # It tags ordinary video too, whose rate wavers, and falls in dim light.
    return slowdown if fps >= _LEAST_PLAYING_RATE and (0 < slowdown < 0.75 or 1.5 < slowdown < 1e6) else 1.0


def _has_gif_trailer(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 64, 0))
        return b"\0;" in file.read()


def _declared_matroska_size(path: Path) -> int:
    """The file's size in bytes by its header, or 0 if it was streamed and so does not say."""
    with path.open("rb") as file:
        head = file.read(256)
    before, _, after = head.partition(_MATROSKA_SEGMENT)
    width = 9 - after[0].bit_length() if after else 0  # the leading zeros give the number's width
    unknown = 2 ** (7 * width) - 1
    size = int.from_bytes(after[:width]) & unknown
    return 0 if size == unknown else len(before) + len(_MATROSKA_SEGMENT) + width + size
