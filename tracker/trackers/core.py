"""The frame step that every preset shares."""

import numpy as np

from tracker.box import Box, BoxLike, as_box, as_numbers
from tracker.errors import StateError
from tracker.features import hog
from tracker.features.frame import FrameFormat, check_overlap
from tracker.features.patch import Pose, sample
from tracker.filters.kernels import Kernel
from tracker.filters.response import cosine_taper, find_peak, label_spectrum
from tracker.filters.ridge import RidgeFilter
from tracker.fourier import Fourier, unpack
from tracker.trackers.result import Inspection, Result


class Tracker:
    """Follows one object."""

    def __init__(self, kind: int, features=None, **options) -> None:
        self._filter = RidgeFilter(Fourier(31, 20, 20, "pyfftw"), Kernel(kind, 31, 0.5, 9), label_spectrum(20, 20, 0.8), 1e-4, 0.02)
        self._taper = cosine_taper(20, 20)
        self._patch = np.zeros((1, 80, 80), np.float32)
        self._channels = np.zeros((31, 400), np.float32)
        self._response = np.zeros((20, 20), np.float32)
        self._format = None

    def _extract(self, frame, x, y):
        sample(self._format.read(frame), Pose(x, y, self._box.w * 2.5, self._box.h * 2.5), self._patch)
        hog.fhog(self._patch, self._channels)
        return self._channels, self._taper

    def init(self, frame: np.ndarray, box: BoxLike) -> None:
        self._box = as_box(box)
        self._format = FrameFormat.of(frame, self._box)
        self._filter.start(*self._extract(frame, *self._box.center))
        self._usual = 0.5

    def update(self, frame: np.ndarray, hint=None) -> Result:
        if self._format is None:
            raise StateError("call init(frame, box) before update")
        x, y = self._box.center if hint is None else as_numbers(hint, 2, "the hint")
        self._filter.respond(*self._extract(frame, x, y), self._response)
        down, right, peak = find_peak(self._response, True)
        confidence = min(max(peak / self._usual, 0.0), 1.0)
        if confidence < 0.35:
            return Result(self._box, confidence, False)
        self._usual += 0.05 * (peak - self._usual)
        self._filter.learn(down, right)
        _, _, w, h = self._box
        self._box = Box(x + right * w / 8 - w / 2, y + down * h / 8 - h / 2, w, h)
        return Result(self._box, confidence, True)

    def correct(self, frame: np.ndarray, box: BoxLike) -> None:
        check_overlap(as_box(box), self._format.width, self._format.height)
        self._box = as_box(box)

    def inspect(self) -> Inspection:
        return Inspection(self._patch[0].copy(), unpack(self._filter.template, 31, 20, 20), np.fft.fftshift(self._response))
