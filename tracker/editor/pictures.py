"""The frames that the page shows, in whatever order it asks for them."""

import contextlib
import threading
import time

import numpy as np

from tracker.base.errors import InputError, SourceError
from tracker.base.limits import MAX_COORDINATE
from tracker.base.opencv import cv2
from tracker.editor.preview import Preview
from tracker.media.videofile import VideoFile
from tracker.results.drawing.overlay import Exposure
from tracker.runs.project.project import Project

NEARBY_BYTES = 184 * 2**20  # of decoded video round the playhead
_SHARE_WHILE_SOLVING = 0.1  # of those, while tracking needs the room for frames of its own
_MOST_NEARBY = 240  # frames; more of a small video would only cost time
_MARGIN = 8  # frames that are kept on both sides of the playhead, wherever the window is centred
_STRIDE = 16  # frames that the window moves by, since each move backwards costs a jump
_IDLE_SECONDS = 0.12
_CROP_SIDE = 96
_MOST_AT_ONCE = 16
_QUICK = [cv2.IMWRITE_JPEG_QUALITY, 80]
_ENCODINGS = {"jpg": [cv2.IMWRITE_JPEG_QUALITY, 90], "png": [cv2.IMWRITE_PNG_COMPRESSION, 1]}


class Pictures:
    """Encodes any frame, on any thread.

    While nothing is asked of it, it decodes the video round the playhead. Steps then need no jump, and nor
    does the tracking of a fix, whose readers share those frames.
    """

    def __init__(self, project: Project) -> None:
        self._project, self._footage = project, project.snapshot().footage
        self._source = self._footage.open()
        assert self._source.recording is not None
        self._recording = self._source.recording
        self._video = self._recording if isinstance(self._recording, VideoFile) else None
        self._exposure = Exposure()
        self._preview: Preview | None = None
        self._reading = threading.Lock()
        self._asked = threading.Event()
        self._filler: threading.Timer | None = None
        self._last, self._centre, self._share, self._closed = 0, 0, 1.0, False

    @property
    def keys(self) -> list[int]:
        """The frames that are quickest to reach, or none if all are."""
        return self._video.keys if self._video else []

    def still(self, index: int, kind: str, centre: int | None, effect: str) -> bytes:
        """A frame as `jpg`, or as `png` for its exact pixels. Frames round `centre` are kept at hand."""
        if kind not in _ENCODINGS:
            raise InputError(f"a frame comes as jpg or png, and not as {kind}")
        picture = self._shown(index, centre, effect)
        return cv2.imencode(f".{kind}", picture, _ENCODINGS[kind])[1].tobytes()

    def small(self, indices: list[int], share: float, effect: str) -> list[bytes]:
        """Frames at a share of their size, as JPEG."""
        if not (len(indices) <= _MOST_AT_ONCE and 0 < share <= 1):
            raise InputError(f"ask for at most {_MOST_AT_ONCE} frames, at a share of their size up to 1")
        size = [max(round(side * share), 1) for side in self._footage.shape[1::-1]]
        pictures = (cv2.resize(self._shown(index, None, effect), size) for index in indices)
        return [cv2.imencode(".jpg", picture, _QUICK)[1].tobytes() for picture in pictures]

    def crop(self, index: int, x: int, y: int, size: int) -> bytes:
        """The square of a size round a point of a frame, as a small JPEG."""
        if size < 1 or max(abs(x), abs(y), size) > MAX_COORDINATE:
            raise InputError("a crop must have a size, and lie near the picture")
        self._check(index)
        picture, zoom = None, _CROP_SIDE / size
        while picture is None:  # It gives way whenever the playhead's picture is asked for.
            with self._reading:
                if self._closed or not self._video or self._video.hold(index, self._asked.is_set):
                    picture = self._picture(index)
            time.sleep(0 if picture is not None else _IDLE_SECONDS)
        # Twice the size first, so that shrinking loses less.
        matrix = 2 * zoom * np.array([[1, 0, size / 2 - x + 0.5], [0, 1, size / 2 - y + 0.5]])
        square = cv2.pyrDown(cv2.warpAffine(picture, matrix, (2 * _CROP_SIDE, 2 * _CROP_SIDE)))
        return cv2.imencode(".jpg", square, _ENCODINGS["jpg"])[1].tobytes()

    def make_room(self, needed: int) -> None:
        """Let go of most of the frames at hand while tracking has far more `needed`, and then refill."""
        share = 1.0 if needed <= 2 * self._room(1.0) else _SHARE_WHILE_SOLVING
        if self._video and share != self._share:
            self._asked.set()
            with self._reading:
                self._stop_filler()
                if share < self._share and not self._closed:
                    self._video.release()
                self._share = share
                self._move_window()
                self._start_filler(self._last)

    def close(self) -> None:
        """Release the source."""
        self._asked.set()
        with self._reading:
            self._closed = True
            self._stop_filler()
            self._source.close()

    def _shown(self, index: int, centre: int | None, effect: str) -> np.ndarray:
        self._check(index)
        self._asked.set()
        with self._reading:
            self._last, before = index, self._last
            self._centre = _STRIDE * round(index / _STRIDE) if centre is None else centre
            self._stop_filler()
            self._move_window()
            try:
                picture = self._picture(index)
            finally:
                # Unless the user is stepping back, what lies ahead comes first, while the decoder is there.
                self._start_filler(0 if before - _STRIDE < index < before else index)
        if not effect:
            return picture
        snapshot, preview = self._project.snapshot(), self._preview
        if not (preview and preview.snapshot is snapshot and preview.solved == snapshot.solved):
            preview = self._preview = Preview(snapshot)
        return preview.hidden(index, picture, effect)

    def _check(self, index: int) -> None:
        if index not in (frames := self._footage.frames):
            raise InputError(f"there is no frame {index}: the frames are {frames[0]} to {frames[-1]}")

    def _picture(self, index: int) -> np.ndarray:
        frame = None if self._closed else next(self._recording.forwards(index, index + 1), None)
        if frame is None:
            raise SourceError(f"{self._footage.name} has changed, and no longer has a frame {index}")
        return frame.image if self._video else self._exposure(frame.image)

    def _room(self, share: float) -> int:
        frames = share * NEARBY_BYTES / self._video.frame_bytes if self._video else 0
        return min(max(int(frames), 1), _MOST_NEARBY)

    def _move_window(self) -> None:
        if self._video:
            room = self._room(self._share)
            self._video.keep_at_hand(window(self._footage.frames, room, self._last, self._centre))

    def _start_filler(self, first: int) -> None:
        self._asked = threading.Event()
        if self._video and not self._closed:
            self._filler = threading.Timer(_IDLE_SECONDS, self._fill, (self._video, first, self._asked))
            self._filler.start()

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
