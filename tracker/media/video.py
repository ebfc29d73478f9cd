"""Video files that browsers play, and that stay playable however the program ends."""

import contextlib
import os
import subprocess
from fractions import Fraction
from pathlib import Path
from typing import IO, Self

import numpy as np

from tracker.drawing.overlay import Overlay
from tracker.errors import InputError, OutputError
from tracker.files import cannot_write
from tracker.media.ffmpeg import first_complaint, start_ffmpeg
from tracker.records import TrackedFrame

_H264 = "-c:v libx264 -preset veryfast -tune zerolatency -crf 20"
_FRAGMENTS = "-movflags frag_every_frame+empty_moov+default_base_moof"
_ENCODINGS = {
    ".mp4": f"{_H264} {_FRAGMENTS} -f mp4",
    ".m4v": f"{_H264} {_FRAGMENTS} -f mp4",
    ".mov": f"{_H264} {_FRAGMENTS} -f mov",
    ".mkv": f"{_H264} -f matroska",
    ".avi": f"{_H264} -f avi",
    ".webm": "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -lag-in-frames 0 -crf 30 -b:v 0 -f webm",
}
_PAD_TO_EVEN = "pad=ceil(iw/2)*2:ceil(ih/2)*2"
# ffmpeg converts with BT.601, and players would assume BT.709 for large frames unless told.
_PICTURE = "-pix_fmt yuv420p -colorspace smpte170m -fps_mode passthrough"
_BY_THE_CLOCK = "-framerate 1000 -use_wallclock_as_timestamps 1"
_KEEP_TIMES_RISING = "setpts='if(N,max(PTS,PREV_OUTPTS+1),0)'"  # two frames can come in one millisecond
_SIGNATURE = "kcf-tracker"


def is_our_video(path: Path) -> bool:
    """Whether a file's header says that `VideoWriter` wrote it."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        return _SIGNATURE.encode() in file.read(4096)
    return False


class VideoWriter:
    """Encodes 8-bit BGR frames, padded to an even size. With `fps=None` each is timed as it is written."""

    def __init__(self, path: str | os.PathLike[str], fps: float | None) -> None:
        self.path = Path(path)
        if self.path.suffix.lower() not in _ENCODINGS:
            raise OutputError(
                f"cannot write the video {path}: end its name in one of {', '.join(_ENCODINGS)}"
            )
        self._fps = fps
        self._shape: tuple[int, ...] | None = None
        self._encoder: tuple[subprocess.Popen[bytes], IO[bytes], IO[bytes]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def write(self, image: np.ndarray) -> None:
        """Append a frame."""
        if self._shape is None:
            self._shape = (*image.shape[:2], 3)
            self._start(image.shape[1], image.shape[0])
        if image.shape != self._shape or image.dtype != np.uint8:
            raise InputError(
                f"{self.path} takes uint8 frames of shape {self._shape}, not {image.dtype} {image.shape}"
            )
        if self._encoder is None:
            raise OutputError(f"cannot write {self.path}: it is closed")
        pipe = self._encoder[1]
        try:
            pipe.write(np.ascontiguousarray(image).data)
            pipe.flush()
        except OSError as error:
            self.close()  # raises with ffmpeg's own account
            raise cannot_write(self.path, "the encoder stopped early") from error

    def close(self) -> None:
        """Finish the file, and raise if any of it could not be written."""
        if self._encoder is None:
            return
        (process, pipe, log), self._encoder = self._encoder, None
        with log:
            with contextlib.suppress(OSError):
                pipe.close()
            complaints = log.read()
        if process.wait() or complaints:
            raise cannot_write(self.path, first_complaint(complaints))

    def _start(self, width: int, height: int) -> None:
        if self._fps is None:
            timing, filters = _BY_THE_CLOCK, f"{_PAD_TO_EVEN},{_KEEP_TIMES_RISING}"
        else:  # NTSC rates come back as the fractions that they are, such as 30000/1001
            timing, filters = f"-framerate {Fraction(self._fps).limit_denominator(10**6)}", _PAD_TO_EVEN
        source = f"-f rawvideo -pix_fmt bgr24 -video_size {width}x{height} {timing} -probesize 32 -i pipe:0"
        encoding = f"{_PICTURE} {_ENCODINGS[self.path.suffix.lower()]} -metadata comment={_SIGNATURE}"
        arguments = f"-xerror {source} -vf {filters} {encoding} -flush_packets 1 -y"
        pipe = subprocess.PIPE
        process = start_ffmpeg(*arguments.split(), f"file:{self.path}", stdin=pipe, stderr=pipe)
        assert process.stdin is not None and process.stderr is not None
        self._encoder = process, process.stdin, process.stderr


class AnnotatedVideo:
    """The output that draws the tracks on each frame."""

    def __init__(self, path: Path, fps: float | None) -> None:
        self._writer = VideoWriter(path, fps)
        self._overlay = Overlay()

    def write(self, frame: TrackedFrame) -> None:
        self._writer.write(self._overlay.draw(frame))

    def close(self) -> None:
        self._writer.close()
