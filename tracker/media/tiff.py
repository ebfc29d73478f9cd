"""TIFF files, read along time in one channel and one slice."""

import contextlib
import logging
import math
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, TiffFrame, TiffPage, TiffPageSeries

from tracker.base.errors import SourceError, TrackerError
from tracker.base.limits import MAX_FRAME_SIDE
from tracker.base.opencv import cv2
from tracker.media.planes import Axis, PageChoice, pick
from tracker.media.tiffscales import Scales

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # damage is reported here, in plain words

_GREY = {PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.CFA}
_KINDS = _GREY | {PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED, PHOTOMETRIC.YCBCR}
# By the orientation tag: whether to swap rows and columns, and then the direction of each.
_UPRIGHT = {
    2: (0, 1, -1),
    3: (0, -1, -1),
    4: (0, -1, 1),
    5: (1, 1, 1),
    6: (1, 1, -1),
    7: (1, -1, -1),
    8: (1, -1, 1),
}


class Stack:
    """The frames of an open TIFF file. With `single`, the file is one frame, however many pages it has.

    Attributes:
        count: The number of frames.
        fault: What to raise after the last frame, if the file breaks off there.
        scales: What the file records of time and size.
    """

    def __init__(self, path: Path, plane: PageChoice, *, single: bool = False) -> None:
        self._path, self._single = path, single
        with self._reading(str(path)), contextlib.ExitStack() as on_failure:
            self._file = on_failure.enter_context(tifffile.TiffFile(path))
            self._first = self._file.pages.first
            self._series = self._described_series()
            self.fault: SourceError | None = None
            axes = self._axes_of_series(self._series) if self._series else self._axes_of_pages()
            self._pages, self._sample = pick(str(path), axes, self._samples(), plane, single=single)
            self._pages = self._pages[: self._acquired()]
            self.count = len(self._pages)
            self.scales, self._plane = Scales.of(self._file), plane
            on_failure.pop_all()

    def load(self, index: int) -> np.ndarray:
        """A frame at its own depth: (height, width) if it is grey, else (height, width, 3) BGR."""
        number, series = self._pages[index], self._series
        with self._reading(str(self._path) if self._single else f"page {number} of {self._path}"):
            page = (
                self._file.pages[self._numbers[number]]
                if series is None
                else series[0 if series.is_truncated else number]
            )
            if page is None or page.keyframe is None:
                raise ValueError("the file lists it, but does not hold it")
            _check_size(page, self._path)
            if series is not None and series.is_truncated:  # one directory, and then every page's pixels
                offset = page.dataoffsets[0] + number * page.nbytes
                data = self._file.filehandle.read_array(
                    self._file.byteorder + series.dtype.char, page.size, offset
                )
            else:
                data = page.asarray()
            return self._picture(data, page.keyframe)

    def close(self) -> None:
        """Release the file."""
        self._file.close()

    def times(self) -> np.ndarray | None:
        """When each frame was taken, in seconds from the first, if the file says."""
        return self.scales.times(self.count, self._plane)

    def _acquired(self) -> int:
        """How many frames there are. An acquisition that was stopped early lists more than it took."""
        series, count = self._series, len(self._pages)
        if series is not None and series.kind == "ome" and not series.is_multifile and self._is_whole():
            while count > 1 and series[self._pages[count - 1]] is None:
                count -= 1
        return count

    def _is_whole(self) -> bool:
        """Whether the last page says that it is the last. tifffile takes a broken link for the end too."""
        file = self._file
        file.filehandle.seek(file.pages.next_page_offset or 0)
        return file.filehandle.read(file.tiff.offsetsize) == struct.pack(file.tiff.offsetformat, 0)

    def _described_series(self) -> TiffPageSeries | None:
        """The series that the file's metadata lays out, or None if it is just pages, one after another."""
        file = self._file
        if self._single and len(file.pages) == 1:  # its metadata may describe the whole folder
            return None
        # A page that was appended alone is a series of its own, and listing those takes quadratic time.
        appended = file.is_shaped and len(file.pages) > 1 and file.pages[1].aspage().is_shaped
        if appended and "truncated" not in self._first.description:
            return None
        every = [series for series in file.series if not series.keyframe.is_reduced]
        layout = file.imagej_metadata or {}
        if layout.get("images", 1) > 1 and every[0].kind != "imagej":
            hyperstack = sum(layout.get(name, 1) > 1 for name in ("channels", "slices", "frames")) > 1
            if hyperstack or len(file.pages) == 1:
                raise ValueError(f"it has fewer than the {layout['images']} pictures that it lists")
        if len(every) == 1 and every[0].kind not in ("generic", "uniform"):
            return every[0]
        for series in every if len(every) > 1 else ():
            depth = len(self._axes_of_series(series))
            if depth > 1 or series.is_truncated or (depth and series.kind == "ome"):
                raise SourceError(
                    f"{self._path} holds {len(every)} separate stacks, such as stage positions: "
                    "save the one to track as a file of its own"
                )
        return None

    def _axes_of_series(self, series: TiffPageSeries) -> list[Axis]:
        """The axes that run across pages, outermost first."""
        axes: list[Axis] = []
        for letter, size in zip(series.axes, series.shape, strict=True):
            if size > 1 and math.prod(axis.size for axis in axes) * series.keyframe.size < series.size:
                axes.append(Axis(letter, size))
        return axes

    def _axes_of_pages(self) -> list[Axis]:
        file = self._file
        self._numbers = [number for number, page in enumerate(file.pages) if not _is_preview(page)] or [0]
        if not self._is_whole():
            self.fault = self._damaged(f"page {len(self._numbers)} of {self._path}", "the file ends")
        return [Axis("I", len(self._numbers))] if len(self._numbers) > 1 else []

    def _samples(self) -> Axis:
        """The values in a pixel: "S" if they make a colour, and "C" if they are channels."""
        page = self._series.keyframe if self._series else self._first
        if page.photometric in _GREY:
            return Axis("C", page.samplesperpixel - sum(map(bool, page.extrasamples)))  # without alpha
        return Axis("S", 3)

    def _picture(self, data: np.ndarray, page: TiffPage) -> np.ndarray:
        if page.imagedepth > 1 or page.photometric not in _KINDS:
            raise SourceError(f"{self._path} has an unusual kind of page: save it as grey or RGB pictures")
        image = _as_light(
            np.moveaxis(data.reshape(page.shaped)[:, 0], 0, -1).reshape(*page.shaped[2:4], -1), page
        )
        if self._sample is not None:
            image = image[..., self._sample]
        else:
            image = image[..., 2::-1] if image.shape[2] > 2 else image[..., 0]
        swap, down, across = _UPRIGHT.get(page.tags.valueof("Orientation", 1), (0, 1, 1))
        return np.ascontiguousarray((image.swapaxes(0, 1) if swap else image)[::down, ::across])

    @contextlib.contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except TrackerError:
            raise
        except (FileNotFoundError, PermissionError) as error:
            raise SourceError(f"cannot read {self._path}: {error.strerror}") from error
        except Exception as error:  # a damaged file can fail anywhere in tifffile or in a codec
            raise self._damaged(what, str(error) or type(error).__name__) from error

    def _damaged(self, what: str, cause: str) -> SourceError:
        return SourceError(f"{what} is damaged or truncated ({cause}): copy it again")


def recorded_scales(path: Path) -> Scales:
    """What a file records of time and size. Any damage is left to be reported when it is read."""
    try:
        with tifffile.TiffFile(path) as file:
            return Scales.of(file)
    except Exception:
        return Scales()


def _as_light(image: np.ndarray, page: TiffPage) -> np.ndarray:
    """A page's (height, width, samples) as grey levels or RGB, in a type that OpenCV takes."""
    kind = page.photometric
    if kind == PHOTOMETRIC.PALETTE and page.colormap is not None:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        return colours.astype(np.uint8).take(image[..., 0], axis=0)
    if image.dtype == bool:
        image = image * np.uint8(255)
    if kind == PHOTOMETRIC.MINISWHITE and image.dtype.kind == "u":
        return ~image
    if kind == PHOTOMETRIC.SEPARATED:  # CMYK
        return (~image[..., :3] * (~image[..., 3:4] / np.iinfo(image.dtype).max)).astype(image.dtype)
    if kind == PHOTOMETRIC.YCBCR and "JPEG" not in COMPRESSION(page.compression).name:  # JPEG gives RGB
        return cv2.cvtColor(image[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    return image.astype(np.float32) if image.dtype == np.float16 else image


def _is_preview(page: TiffPage | TiffFrame) -> bool:
    return page.keyframe is not None and page.keyframe.is_reduced


def _check_size(page: TiffPage | TiffFrame, path: Path) -> None:
    """Refuse an absurd header before memory is set aside for it."""
    height, width = page.shaped[2:4]
    if max(height, width) > MAX_FRAME_SIDE:
        raise SourceError(f"{path} is {width}x{height}, past the limit of {MAX_FRAME_SIDE:,} pixels a side")
