"""One way to open everything that frames come from."""

import numbers
import os
import re
import reprlib
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import numpy as np

from tracker.errors import InputError, SourceError
from tracker.formats.annotations import ONE_BASED, otb_files, otb_targets, read_ground_truth
from tracker.limits import MAX_FRAME_SIDE
from tracker.media import capture, tiff
from tracker.media.images import IMAGE_SUFFIXES, TIFF_SUFFIXES, images_among, list_images, read_image
from tracker.media.readers import Frames, Reader, ThreadedReader
from tracker.opencv import cv2
from tracker.records import Frame

SourceLike = str | os.PathLike[str] | int | Iterable[np.ndarray]

DEFAULT_FPS = 30.0  # for frames that come without times
_FPS_RANGE = (1e-6, 1e6)
_LAST_CAMERA = 99  # OpenCV reads the hundreds as a back end


@dataclass(eq=False)
class Source:
    """Frames in order. Iterate over it once, and close it.

    Attributes:
        name: What to call it in a message. It holds no password.
        fps: The mean frame rate.
        start: The index of the first frame.
        length: How many frames to expect, if known. A video's header may be wrong.
        live: Whether frames are dropped while the reader is busy. They are numbered as they are handed out.
        files: What it reads, which no output may overwrite.
        truth: For an OTB folder, each target's (N, 4) ground truth.
        retimed: Whether `fps` was asked for, and so replaces a recording's own times.
    """

    name: str
    reader: Reader
    fps: float
    start: int = 0
    length: int | None = None
    live: bool = False
    files: Sequence[Path] = ()
    truth: Sequence[np.ndarray] = ()
    retimed: bool = False
    _count: int = field(default=0, init=False)
    _size: tuple[int, ...] | None = field(default=None, init=False)

    def __iter__(self) -> Iterator[Frame]:
        return iter(self.read, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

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
        if self.live and self._count == self.length:
            return None
        if self.live and not self._count:
            for _ in range(self.start):
                if self.reader.read() is None:
                    break
        frame = self.reader.read()
        if frame is None:
            if self._count or self.interrupted:
                return None
            where = f" from frame {self.start} on" if self.start else ""
            raise SourceError(f"{self.name} has no frames{where}")
        index = self.start + self._count
        self._check(frame.image, index)
        self._count += 1
        return Frame(index, index / self.fps if self.retimed and not self.live else frame.time, frame.image)

    def interrupt(self) -> None:
        """Make `read` report the end, even while it waits. Safe in a signal handler."""
        self.reader.interrupted = True

    def close(self) -> None:
        """Stop reading, and release the file or the camera."""
        self.reader.close()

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
            raise InputError(_size_change(f"frame {index} of {self.name}", size, self._size))


def open_source(
    source: SourceLike, *, start: int = 0, end: int | None = None, fps: float | None = None
) -> Source:
    """Open a video, image folder, glob, OTB folder, multi-page TIFF, URL, camera or iterable of arrays.

    `end` is the first frame left out. `fps` replaces the source's own rate and, unless it is live, its times.
    """
    _check_options(start, end, fps)
    span = _Span(int(start), None if end is None else int(end), None if fps is None else float(fps))
    if isinstance(source, str):
        source = _interpret(source)
    if isinstance(source, numbers.Integral):
        return _open_camera(int(source), span)
    if capture.is_url(source):
        return _open_url(str(source), span)
    if isinstance(source, str | os.PathLike):
        return _open_path(os.fspath(source), span)
    return _open_arrays(source, span)


@dataclass(frozen=True)
class _Span:
    """The frames and the rate that were asked for."""

    start: int
    end: int | None
    fps: float | None

    def number(self, images: Iterable[np.ndarray]) -> Frames:
        for index, image in enumerate(images, self.start):
            yield Frame(index, index / DEFAULT_FPS, image)

    def source(self, name: str, reader: Reader, *, count: float | None, fps: float | None = None) -> Source:
        stops = [round(stop) for stop in (count, self.end) if stop is not None]
        length = max(min(stops) - self.start, 0) if stops else None
        rate = self.fps or fps or DEFAULT_FPS
        return Source(name, reader, rate, self.start, length, retimed=self.fps is not None)


def _check_options(start: int, end: int | None, fps: float | None) -> None:
    if not isinstance(start, numbers.Integral) or not 0 <= start < 2**31:
        raise InputError(f"start must be a frame number, from 0, not {start!r}")
    if end is not None and (not isinstance(end, numbers.Integral) or not start < end < 2**31):
        raise InputError(f"end, the first frame left out, must be a frame number above {start}, not {end!r}")
    lowest, highest = _FPS_RANGE
    if fps is not None and not (isinstance(fps, numbers.Real) and lowest <= fps <= highest):
        raise InputError(f"fps must be a number from {lowest:g} to {highest:g}, not {fps!r}")


def _interpret(text: str) -> str | int:
    """A camera's number or device as its number, a file's URL as its path, and all else as it is."""
    camera = re.fullmatch(r"(/dev/video)?([0-9]{1,9})", text)
    if camera and (camera[1] or not os.path.lexists(text)):
        return int(camera[2])
    if text.lower().startswith("file://"):
        return re.sub(r"^(localhost)?(/(?=[A-Za-z]:))?", "", unquote(text[len("file://") :]))
    return text


def _open_arrays(images: object, span: _Span) -> Source:
    single = isinstance(images, np.ndarray) and (
        images.ndim < 3 or (images.ndim == 3 and images.shape[2] <= 4)
    )
    if single or not isinstance(images, Iterable):
        kind = "a single picture" if single else reprlib.repr(images)
        raise InputError(f"a source is a path, a URL, a camera number or an iterable of frames, not {kind}")
    frames = span.number(islice(images, span.start, span.end))
    return span.source(
        "the sequence", Reader(frames), count=len(images) if isinstance(images, Sized) else None
    )


def _open_camera(index: int, span: _Span) -> Source:
    if not 0 <= index <= _LAST_CAMERA:
        raise SourceError(f"there is no camera {index}: their numbers run from 0 to {_LAST_CAMERA}")
    return _open_live(capture.open_camera(index), f"camera {index}", lambda: capture.open_camera(index), span)


def _open_url(url: str, span: _Span) -> Source:
    video, name = capture.open_stream(url), capture.without_secrets(url)
    if capture.declared(video, cv2.CAP_PROP_FRAME_COUNT):  # a file on a server: it has an end, and can wait
        return _open_recording(video, name, None, span)
    return _open_live(video, name, lambda: capture.open_stream(url), span)


def _open_live(
    video: cv2.VideoCapture, name: str, reopen: Callable[[], cv2.VideoCapture], span: _Span
) -> Source:
    closing = threading.Event()
    reader = ThreadedReader(
        capture.live_frames(video, name, reopen, closing), newest_only=True, closing=closing
    )
    source = span.source(name, reader, count=None, fps=capture.declared(video, cv2.CAP_PROP_FPS))
    source.live = True
    return source


def _open_recording(video: cv2.VideoCapture, name: str, path: Path | None, span: _Span) -> Source:
    fps, count = (capture.declared(video, key) for key in (cv2.CAP_PROP_FPS, cv2.CAP_PROP_FRAME_COUNT))
    frames = capture.recorded_frames(video, name, path, span.start, span.end, fps or DEFAULT_FPS)
    source = span.source(name, ThreadedReader(frames, newest_only=False), count=count, fps=fps)
    source.files = [path] if path else []
    return source


def _open_path(name: str, span: _Span) -> Source:
    if not name or "\0" in name:
        raise SourceError(f"{name!r} is not the name of a file or a folder")
    path = Path(name)
    try:
        if name.startswith("~") and not path.exists():  # a shell leaves it alone in a quoted glob
            path = path.expanduser()
        is_folder, exists = path.is_dir(), path.exists()
    except (OSError, RuntimeError) as error:
        raise SourceError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from error
    if is_folder:
        return _open_folder(path, span)
    if not exists:
        matches = _matches(path) if any(character in name for character in "*?[") else []
        if not matches:
            raise SourceError(
                f"{name} does not exist: give a video, a folder of images, a URL or a camera number"
            )
        return _open_images(name, images_among(matches), span)
    if path.suffix.lower() in TIFF_SUFFIXES:
        return _open_tiff(path, span)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return _open_images(name, [path], span)
    return _open_recording(capture.open_video(path), name, path, span)


def _matches(pattern: Path) -> list[Path]:
    """What a glob matches. Folders that exist as spelled, such as `run [2]`, are not patterns."""
    root = next(folder for folder in pattern.parents if folder.exists())
    try:
        return list(root.glob(str(pattern.relative_to(root))))
    except ValueError as error:
        raise SourceError(f"{pattern} is not a usable glob: {error}") from error


def _open_folder(folder: Path, span: _Span) -> Source:
    files = otb_files(folder)
    if len(files) == 1 and len(first_box := read_ground_truth(files[0])) == 1:  # nothing to match frames with
        images, truth = [], [first_box - ONE_BASED]
    else:
        targets = otb_targets(folder)
        images, truth = targets[0].images if targets else [], [target.boxes for target in targets]
    if not images and (folder / "img").is_dir() and (files or not list_images(folder)):
        images = list_images(folder / "img")
    source = _open_images(str(folder), images or list_images(folder), span)
    source.truth, source.files = truth, [*source.files, *files]
    return source


def _open_images(name: str, paths: list[Path], span: _Span) -> Source:
    if not paths:
        raise SourceError(f"there are no images in {name}: expected {', '.join(sorted(IMAGE_SUFFIXES))}")
    if len(paths) == 1 and paths[0].suffix.lower() in TIFF_SUFFIXES:
        return _open_tiff(paths[0], span)
    frames = span.number(_alike(paths[span.start : span.end]))
    source = span.source(name, ThreadedReader(frames, newest_only=False), count=len(paths))
    source.files = paths
    return source


def _alike(paths: list[Path]) -> Iterator[np.ndarray]:
    """The images, all grey or all in colour as the first one is: some encoders choose frame by frame."""
    first = None
    for path in paths:
        image = read_image(path)
        first = first or image.shape
        if image.shape[:2] != first[:2]:
            raise InputError(_size_change(str(path), image.shape, first) + ": remove or resize it")
        if image.ndim != len(first):
            image = np.dstack([image] * 3) if image.ndim == 2 else image.mean(axis=2).astype(image.dtype)
        yield image


def _size_change(what: str, shape: tuple[int, ...], before: tuple[int, ...]) -> str:
    return f"{what} is {shape[1]}x{shape[0]}, but the frames before it are {before[1]}x{before[0]}"


def _open_tiff(path: Path, span: _Span) -> Source:
    count, whole = tiff.count_pages(path)
    # Asking for one page more than a broken file has makes the reader report the break where it is.
    stop = count if whole else count + 1
    frames = span.number(tiff.read_pages(path, span.start, min(stop, span.end or stop)))
    source = span.source(str(path), ThreadedReader(frames, newest_only=False), count=count)
    source.files = [path]
    return source
