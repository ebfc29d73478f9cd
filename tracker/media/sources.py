"""One way to open everything that frames come from."""

import numbers
import os
import re
import reprlib
import threading
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from tracker.base.errors import InputError, SourceError
from tracker.base.records import Frame
from tracker.media import live
from tracker.media.annotations import ONE_BASED, otb_files, otb_targets, read_ground_truth
from tracker.media.clock import DEFAULT_FPS, Clock
from tracker.media.decoding import Decoder
from tracker.media.images import (
    IMAGE_SUFFIXES,
    TIFF_SUFFIXES,
    frame_numbers,
    images_among,
    list_images,
    read_image,
    read_scales,
)
from tracker.media.planes import PageChoice
from tracker.media.readers import Frames, Reader, ThreadedReader
from tracker.media.recording import Recording, Stills
from tracker.media.source import Source, size_change
from tracker.media.videofile import VideoFile, read_through

SourceLike = str | os.PathLike[str] | int | live.Camera | Iterable[np.ndarray]

_FPS_RANGE = (1e-6, 1e6)


def open_source(
    source: SourceLike,
    *,
    start: int = 0,
    end: int | None = None,
    fps: float | None = None,
    channel: int | None = None,
    slice: int | None = None,
) -> Source:
    """Open a video, image folder, glob, OTB folder, multi-page TIFF, URL, camera or iterable of arrays.

    `end` is the first frame left out. `fps` replaces the source's own rate and, unless it is live, its times.
    `channel` and `slice`, counted from 0, choose among those of a TIFF.
    """
    _check_range(start, end)
    request = _Request(
        int(start),
        None if end is None else int(end),
        checked_fps(fps),
        PageChoice(channel, slice),
    )
    if isinstance(source, str):
        source = _interpret(source)
    if isinstance(source, str | os.PathLike) and not live.is_url(source):
        return _open_path(os.fspath(source), request)
    request.plane.check_unused("this source")
    if isinstance(source, numbers.Integral):
        source = live.Camera(int(source))
    if isinstance(source, live.Camera):
        return _open_camera(source, request)
    if isinstance(source, str):
        return _open_url(source, request)
    return _open_arrays(source, request)


@dataclass(frozen=True)
class _Request:
    """The frames, the rate and the plane that were asked for."""

    start: int
    end: int | None
    fps: float | None
    plane: PageChoice

    def number(self, images: Iterable[np.ndarray]) -> Frames:
        for index, image in enumerate(images, self.start):
            yield Frame(index, index / DEFAULT_FPS, image)

    def source(self, name: str, reader: Reader, clock: Clock, *, count: float | None) -> Source:
        stops = [round(stop) for stop in (count, self.end) if stop is not None]
        length = max(min(stops) - self.start, 0) if stops else None
        return Source(name, reader, replace(clock, fps=self.fps), self.start, self.end, length)

    def seekable_source(
        self, name: str, recording: Recording, files: list[Path], *, count: int | None
    ) -> Source:
        frames = recording.forwards(self.start, self.end)
        # Only files are read ahead: arrays are at hand already.
        reader = ThreadedReader(frames, newest_only=False) if files else Reader(frames)
        source = self.source(name, reader, recording.clock, count=count)
        source.recording, source.files = recording, files
        return source


def _check_range(start: int, end: int | None) -> None:
    if not isinstance(start, numbers.Integral) or not 0 <= start < 2**31:
        raise InputError(f"start must be a frame number, from 0, not {start!r}")
    if end is not None and (not isinstance(end, numbers.Integral) or not start < end < 2**31):
        raise InputError(f"end, the first frame left out, must be a frame number above {start}, not {end!r}")


def checked_fps(fps: float | None) -> float | None:
    """A rate that the user gave, if it can be used."""
    lowest, highest = _FPS_RANGE
    if fps is not None and not (isinstance(fps, numbers.Real) and lowest <= fps <= highest):
        raise InputError(f"fps must be a number from {lowest:g} to {highest:g}, not {fps!r}")
    return None if fps is None else float(fps)


def _interpret(text: str) -> str | int:
    """A camera's number or device as its number, a file's URL as its path, and all else as it is."""
    camera = re.fullmatch(r"(/dev/video)?([0-9]{1,9})", text)
    if camera and (camera[1] or not os.path.lexists(text)):
        return int(camera[2])
    if text.lower().startswith("file://"):
        return re.sub(r"^(localhost)?(/(?=[A-Za-z]:))?", "", unquote(text[len("file://") :]))
    return text


def _open_arrays(images: object, request: _Request) -> Source:
    single = isinstance(images, np.ndarray) and (
        images.ndim < 3 or (images.ndim == 3 and images.shape[2] <= 4)
    )
    if single or not isinstance(images, Iterable):
        kind = "a single picture" if single else reprlib.repr(images)
        raise InputError(f"a source is a path, a URL, a camera number or an iterable of frames, not {kind}")
    if isinstance(images, Sequence | np.ndarray):
        return request.seekable_source(
            "the sequence", Stills(np.arange(len(images)), images.__getitem__), [], count=len(images)
        )
    frames = request.number(islice(images, request.start, request.end))
    return request.source(
        "the sequence", Reader(frames), Clock(), count=len(images) if isinstance(images, Sized) else None
    )


def _open_camera(camera: live.Camera, request: _Request) -> Source:
    connect = partial(live.connect_camera, camera)
    return replace(_open_live(connect(), f"camera {camera.number}", connect, request), camera=True)


def _open_url(url: str, request: _Request) -> Source:
    name = live.without_secrets(url)
    decoder = Decoder(url, name)
    if decoder.declared_count:  # a file on a server: it has an end, and can wait
        return replace(_open_unseekable(decoder, request), video=url)
    return _open_live(
        live.connect_stream(decoder), name, lambda: live.connect_stream(Decoder(url, name)), request
    )


def _open_live(
    connection: live.Connection, name: str, reconnect: Callable[[], live.Connection], request: _Request
) -> Source:
    closing = threading.Event()
    frames = live.live_frames(connection, name, reconnect, closing)
    reader = ThreadedReader(frames, newest_only=True, closing=closing)
    source = request.source(name, reader, Clock(connection.fps or DEFAULT_FPS, recorded=True), count=None)
    source.live = True
    return source


def _open_unseekable(decoder: Decoder, request: _Request) -> Source:
    reader = ThreadedReader(read_through(decoder, request.start, request.end), newest_only=False)
    return request.source(decoder.name, reader, decoder.clock, count=decoder.declared_count)


def _open_path(name: str, request: _Request) -> Source:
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
        return _open_folder(path, request)
    if not exists:
        matches = _matches(path) if any(character in name for character in "*?[") else []
        if not matches:
            raise SourceError(
                f"{name} does not exist: give a video, a folder of images, a URL or a camera number"
            )
        return _open_images(name, images_among(matches), request)
    if path.suffix.lower() in TIFF_SUFFIXES:
        return _open_tiff(path, request)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return _open_images(name, [path], request)
    request.plane.check_unused(name)
    if not path.is_file():  # a pipe
        return _open_unseekable(Decoder(path, name), request)
    video = VideoFile(path)
    source = request.seekable_source(name, video, [path], count=video.declared_count)
    return replace(source, video=path)


def _matches(pattern: Path) -> list[Path]:
    """What a glob matches. Folders that exist as spelled, such as `run [2]`, are not patterns."""
    root = next(folder for folder in pattern.parents if folder.exists())
    try:
        return list(root.glob(str(pattern.relative_to(root))))
    except ValueError as error:
        raise SourceError(f"{pattern} is not a usable glob: {error}") from error


def _open_folder(folder: Path, request: _Request) -> Source:
    files = otb_files(folder)
    if len(files) == 1 and len(first_box := read_ground_truth(files[0])) == 1:  # nothing to match frames with
        images, truth = [], [first_box - ONE_BASED]
    else:
        targets = otb_targets(folder)
        images, truth = targets[0].images if targets else [], [target.boxes for target in targets]
    if not images and (folder / "img").is_dir() and (files or not list_images(folder)):
        images = list_images(folder / "img")
    source = _open_images(str(folder), images or list_images(folder), request)
    source.truth, source.files = truth, [*source.files, *files]
    return source


def _open_images(name: str, paths: list[Path], request: _Request) -> Source:
    if not paths:
        raise SourceError(f"there are no images in {name}: expected {', '.join(sorted(IMAGE_SUFFIXES))}")
    if len(paths) == 1 and paths[0].suffix.lower() in TIFF_SUFFIXES:
        return _open_tiff(paths[0], request)
    numbers, (step, scale) = frame_numbers(paths), read_scales(paths[0])
    stills = Stills(numbers, _alike(paths, request.plane), times=None if step is None else numbers * step)
    return replace(request.seekable_source(name, stills, paths, count=len(paths)), scale=scale)


def _alike(paths: list[Path], plane: PageChoice) -> Callable[[int], np.ndarray]:
    """Loads the images, all grey or all in colour as the first one read is: some encoders choose for each."""
    first = None

    def load(index: int) -> np.ndarray:
        nonlocal first
        image = read_image(paths[index], plane)
        first = first or image.shape
        if image.shape[:2] != first[:2]:
            raise InputError(size_change(str(paths[index]), image.shape, first) + ": remove or resize it")
        if image.ndim != len(first):
            return np.dstack([image] * 3) if image.ndim == 2 else image.mean(axis=2).astype(image.dtype)
        return image

    return load


def _open_tiff(path: Path, request: _Request) -> Source:
    from tracker.media.tiff import Stack  # only here, since tifffile is slow to import

    stack = Stack(path, request.plane)
    stills = Stills(np.arange(stack.count), stack.load, stack.close, stack.fault, stack.times())
    return replace(
        request.seekable_source(str(path), stills, [path], count=stack.count), scale=stack.scales.pixel
    )
