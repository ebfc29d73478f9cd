"""The one place that imports PyAV, and opens FFmpeg's inputs."""

import contextlib
import io
import re
from pathlib import Path

# OpenCV comes first: with PyAV's copy of libxcb loaded before Qt's, opening a window hangs on Linux.
import tracker.base.opencv  # noqa: F401

# isort: split
import av
import av.filter
from av.container import InputContainer, OutputContainer
from av.format import Flags
from av.stream import Disposition

__all__ = ["Flags", "InputContainer", "OutputContainer", "av"]

STREAM_TIMEOUT_SECONDS = 5.0
# What follows PixelWidth and PixelHeight, up to the codec's own data, and the names of the PixelCrop values.
_MATROSKA_PICTURE = re.compile(rb"\xb0(?:\x81.|\x82..)\xba(?:\x81.|\x82..)(.*?)(?:\x63\xa2|$)", re.DOTALL)
_MATROSKA_MARGINS = (b"\x54\xcc", b"\x54\xdd", b"\x54\xbb", b"\x54\xaa")


def open_input(where: Path | str) -> InputContainer:
    """Open a file, or a URL with time limits on connecting and on each read."""
    if isinstance(where, Path):  # with the protocol, so that a colon in the name is not taken for one
        return av.open(f"file:{where.absolute()}", metadata_errors="replace")
    # Over UDP, a busy network loses parts of pictures.
    options = {"rtsp_flags": "prefer_tcp"}
    return av.open(
        where, container_options=options, metadata_errors="replace", timeout=STREAM_TIMEOUT_SECONDS
    )


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    """The film that a file holds, beside which there may be stills, previews and cover art.

    FFmpeg's own `best` takes a still that is marked as the default, and chooses between the two lenses of a
    360° camera by their bit rates. Here the first of equals is taken.
    """

    def merit(stream: av.VideoStream) -> tuple[bool, bool, int]:
        return not _is_still(stream), Disposition.default in stream.disposition, stream.width * stream.height

    return max(filter(_is_playable, container.streams.video), key=merit, default=None)


def _is_playable(stream: av.VideoStream) -> bool:
    """FFmpeg also offers cover art as video, and text as a terminal."""
    codec = stream.codec_context
    return codec is not None and codec.name != "ansi" and not stream.disposition & Disposition.attached_pic


def _is_still(stream: av.VideoStream) -> bool:
    """Whether its header counts one frame or, without a count, leaves no time for a second."""
    if stream.frames:
        return stream.frames == 1
    if not stream.average_rate:  # it takes two frames to measure a rate
        return True
    seconds = float((stream.duration or 0) * (stream.time_base or 0))
    if tag := re.fullmatch(r"00:00:(\d\d\.\d+)", stream.metadata.get("DURATION", "")):  # Matroska's
        seconds = float(tag[1])
    return round(seconds * stream.average_rate) == 1


def has_flag(container: InputContainer, flag: Flags) -> bool:
    """Whether a file's format has a trait, such as a clock that may jump."""
    return flag in Flags(container.format.flags)


def cropped_margins(stream: av.VideoStream) -> tuple[int, ...]:
    """The pixels that a file tells players to cut off: left, right, top and bottom.

    PyAV has no name for them, so FFmpeg copies the stream's header to Matroska, which states them plainly.
    FFmpeg's log has them too, but turning that on can deadlock a decoder's threads.
    """
    header, options = io.BytesIO(), {"fflags": "bitexact", "write_crc32": "0"}
    if {"mov", "matroska"} & set(stream.container.format.name.split(",")):  # no other format has any
        with (
            contextlib.suppress(av.FFmpegError, ValueError),
            av.open(header, "w", "matroska", options) as copy,
        ):
            copy.add_stream_from_template(stream, opaque=True)
            copy.start_encoding()
    picture = _MATROSKA_PICTURE.search(header.getvalue())
    margins = (
        re.search(name + rb"(?:\x81(.)|\x82(..))", picture[1] if picture else b"", re.DOTALL)
        for name in _MATROSKA_MARGINS
    )
    return tuple(int.from_bytes(margin[1] or margin[2]) if margin else 0 for margin in margins)


class Filters:
    """A chain of FFmpeg's filters, each as `name=options`, for frames like the `first`."""

    def __init__(self, first: av.VideoFrame, *chain: str) -> None:
        self._graph = av.filter.Graph()
        matrix = 2 if first.colorspace == 3 else first.colorspace  # FFmpeg 7 refuses 3, which is reserved
        source = (
            f"buffer=video_size={first.width}x{first.height}:pix_fmt={first.format.name}:pixel_aspect=1"
            f":time_base={first.time_base or 1}:colorspace={matrix}:range={first.color_range}"
        )
        nodes = [self._graph.add(*text.split("=", 1)) for text in (source, *chain, "buffersink")]
        self._graph.link_nodes(*nodes).configure()
        self.push, self.pull = self._graph.vpush, self._graph.vpull

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        """The result for one frame, from filters that hold none back."""
        self.push(frame)
        return self.pull()
