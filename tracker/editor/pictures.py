"""The frames that the page shows, in whatever order it asks for them."""

import contextlib
import threading

import numpy as np

from tracker.base.errors import InputError, SourceError
from tracker.base.opencv import cv2
from tracker.media.videofile import VideoFile
from tracker.results.drawing.overlay import Exposure
from tracker.runs.project.footage import Footage

NEARBY_BYTES = 232 * 2**20  # of decoded video round the playhead
_MOST_NEARBY = 240  # frames; more of a small video would only cost time
_MARGIN = 8  # frames that are kept on both sides of the playhead, wherever the window is centred
_STRIDE = 16  # frames that the window moves by, since each move backwards costs a jump
_IDLE_SECONDS = 0.12
_ENCODINGS = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, 90], "png": [cv2.IMWRITE_PNG_COMPRESSION, 1]}


class Pictures:
    """Encodes any frame, on any thread.

    While nothing is asked of it, it decodes the video round the playhead. Steps then need no jump, and nor
    does the tracking of a fix, whose readers share those frames.
    """

    def __init__(self, footage: Footage) -> None:
        self._footage, self._source = footage, footage.open()
        assert self._source.recording is not None
        self._recording = self._source.recording
        self._exposure = Exposure()
        self._reading = threading.Lock()
        self._asked = threading.Event()
        self._filler: threading.Timer | None = None
        self._last = 0

    def encoded(self, index: int, kind: str, centre: int | None = None) -> bytes:
        """A frame as `jpg`, or as `png` for its exact pixels. Frames round `centre` are kept at hand."""
        frames = self._footage.frames
        if index not in frames or kind not in _ENCODINGS:
            raise InputError(f"there is no frame {index}.{kind}: the frames are {frames[0]} to {frames[-1]}")
        self._asked.set()
        with self._reading:
            image = self._read(index, index if centre is None else centre)
        return cv2.imencode(f".{kind}", image, _ENCODINGS[kind])[1].tobytes()

    def close(self) -> None:
        """Release the source."""
        self._asked.set()
        with self._reading:
            self._stop_filler()
            self._source.close()

    def _read(self, index: int, centre: int) -> np.ndarray:
        self._stop_filler()
        video = self._recording if isinstance(self._recording, VideoFile) else None
        if video:
            room = min(NEARBY_BYTES // video.frame_bytes, _MOST_NEARBY)
            video.keep_at_hand(window(self._footage.frames, room, index, _STRIDE * round(centre / _STRIDE)))
        frame = next(self._recording.forwards(index, index + 1), None)
        if frame is None:
            raise SourceError(f"{self._footage.name} has changed, and no longer has a frame {index}")
        if video:
            # Unless the user is stepping back, what lies ahead comes first, while the decoder is there.
            first = 0 if self._last - _STRIDE < index < self._last else index
            self._last, self._asked = index, threading.Event()
            self._filler = threading.Timer(_IDLE_SECONDS, self._fill, (video, first, self._asked))
            self._filler.start()
            return frame.image
        return self._exposure(frame.image)

    def _fill(self, video: VideoFile, first: int, asked: threading.Event) -> None:
        with self._reading, contextlib.suppress(SourceError):  # it is reported if that frame is asked for
            if not asked.is_set():
                video.fill_nearby(asked.is_set, first)

    def _stop_filler(self) -> None:
        self._asked.set()
        if self._filler:
            self._filler.cancel()


def window(frames: range, room: int, index: int, centre: int) -> range:
    """At most `room` of the frames, as nearly centred on `centre` as leaves a margin round `index`."""
    margin = min(_MARGIN, room // 2)
    first = min(max(centre - room // 2, index + margin + 1 - room), index - margin)
    first = max(min(first, frames.stop - room), frames.start)
    return range(first, min(first + room, frames.stop))
