"""Everything learned about one target, put together from the parts that a configuration names."""

import math
from typing import NamedTuple

import numpy as np

from tracker.compute.fourier import Fourier, unpack
from tracker.compute.jit import f32
from tracker.features.extractors import Custom, Extractor, Gradients, Pixels, as_image
from tracker.features.frame import Frame
from tracker.features.patch import Pose, sample, sizes_apart
from tracker.features.window import box_window, flat_window
from tracker.filters.appearance import Appearance
from tracker.filters.constrained import ConstrainedFilter
from tracker.filters.histogram import Histogram
from tracker.filters.kernels import KERNEL_NAMES, Kernel
from tracker.filters.response import find_peak, label_spectrum, nearness_weights
from tracker.filters.ridge import CustomRidgeFilter, RidgeFilter
from tracker.filters.scale import ScaleFilter
from tracker.trackers.config import Config
from tracker.trackers.judge import Evidence, Judge
from tracker.trackers.layout import Layout
from tracker.trackers.result import Inspection

_RECENT_RATE, _UNSURE_RATE, _LASTING_RATE = 0.3, 0.12, 0.02
_RELEARN_RATE = 0.4
# Within this many target sizes of the last frame learned, and this share of its peak, the target is at rest.
_AT_REST, _UNCHANGED = 0.04, 0.88
_FIRST_PEAK = 0.8  # The first frame's peak is of the very sample learned, so later ones fall short of it.


class Match(NamedTuple):
    """The best place in one window: where it is, how many cells from the middle, and how good."""

    pose: Pose
    down: float
    right: float
    evidence: Evidence
    score: float


class Model:
    """Searches windows and learns from them. Only the latest match can be learned from."""

    def __init__(
        self, config: Config, frame: Frame, pose: Pose, colour: bool, previous: "Model | None"
    ) -> None:
        """Learn the target at `pose`. Takes over the FFT plans of `previous`, if they fit."""
        self.config = config
        self.layout = layout = Layout.of(config, pose.w, pose.h)
        planes = 3 if colour and config.sees_colour else 1
        self.patch = np.empty((planes, layout.height, layout.width), f32)
        sample(frame, layout.window(pose), self.patch)
        self.extractor = extractor = _extractor(config, self.patch)
        rows, columns = extractor.rows, extractor.columns
        self.height, self.width = size = rows / layout.down, columns / layout.across  # The target, in cells.
        shape = len(extractor.channels), rows, columns
        reusable = previous is not None and previous.fourier.shape == shape
        self.fourier: Fourier = previous.fourier if previous and reusable else Fourier(*shape, config.backend)
        self.filter = _filter(config, self.fourier, *size)
        self.histogram = Histogram(self.fourier, self.patch, *size) if config.histogram else None
        self.appearance = Appearance(extractor.channels, rows, columns, *size)
        self.scale = ScaleFilter() if config.scale else None
        self.response = np.zeros((rows, columns), f32)
        self.nearness = nearness_weights(rows, columns, config.nearness / (self.height * self.width))
        self.anywhere = flat_window(rows, columns), nearness_weights(rows, columns, 0.0)

        extractor.extract()
        self.filter.start(extractor.channels, extractor.taper)
        if self.histogram:
            self.histogram.start()
        self.appearance.compare(0.0, 0.0)
        self.appearance.learn(1.0, 1.0)
        if self.scale:
            self.scale.start(frame, pose)
        # Colour, and a filter held to a box, put the peak off centre even on the sample just learned.
        self.bias = 0.0, 0.0
        down, right, peak = self._respond()
        self.bias = (down, right) if max(abs(down), abs(right)) < 0.5 else self.bias
        self.judge = Judge(peak)
        self.last_lesson = pose, peak * _FIRST_PEAK

    def search(self, frame: Frame, pose: Pose, *, anywhere: bool = False) -> Match:
        """The best match in the window round `pose`; near its middle, unless `anywhere`."""
        x, y, w, h = pose
        sample(frame, self.layout.window(pose), self.patch)
        self.extractor.extract()
        down, right, peak = self._respond(anywhere=anywhere)
        evidence = Evidence(peak, *self.appearance.compare(down, right))
        found = Pose(x + right * w / self.width, y + down * h / self.height, w, h)
        return Match(found, down, right, evidence, self.judge.score(evidence))

    def learn(self, frame: Frame, match: Match) -> Pose:
        """Learn a sure match, and return its pose at the size that the target now has."""
        pose, peak = self.last_lesson
        # A target at rest has nothing to teach, and learning its noise would walk the template away.
        at_rest = sizes_apart(pose, match.pose) < _AT_REST and match.evidence.peak > _UNCHANGED * peak
        self.appearance.learn(_RECENT_RATE, _LASTING_RATE)
        self.judge.note(match.evidence, sure=True)
        if self.config.paper:  # The papers cut a second patch, where we shift the first one's spectrum.
            self.search(frame, match.pose)
            self.train(0.0, 0.0)
        elif not at_rest:
            self.train(match.down, match.right)
            self.last_lesson = match.pose, match.evidence.peak
        if not self.scale:
            return match.pose
        x, y, w, h = match.pose
        growth = self.scale.follow(frame, match.pose, learn=not at_rest)
        return Pose(x, y, w * growth, h * growth)

    def train(self, down: float, right: float) -> None:
        """Train the filters on the latest window, whose target is that many cells from the middle."""
        rate = self.config.learning_rate
        self.filter.learn(down, right, rate)
        if self.histogram:
            self.histogram.learn(down, right)
        self.bias = self.bias[0] * (1 - rate), self.bias[1] * (1 - rate)

    def note_unsure(self, match: Match) -> None:
        """Leave the filters alone, but let what counts as normal follow a target that is changing."""
        self.appearance.learn(_UNSURE_RATE, 0.0)
        self.judge.note(match.evidence, sure=False)

    def relearn(self, frame: Frame, pose: Pose) -> None:
        """Learn, with much weight, that the target is exactly at `pose`, however it looks."""
        self.search(frame, pose)
        self.filter.learn(0.0, 0.0, _RELEARN_RATE)
        if self.histogram:
            self.histogram.learn(0.0, 0.0, _RELEARN_RATE)
        self.appearance.compare(0.0, 0.0)
        self.appearance.learn(1.0, _RELEARN_RATE)
        if self.scale:
            self.scale.start(frame, pose)
        self.judge.restart(self._respond()[2])

    def save(self) -> list[np.ndarray]:
        """A copy of what recognises the target."""
        return [array.copy() for array in self._learned()]

    def restore(self, saved: list[np.ndarray]) -> None:
        """Go back to what `save` gave."""
        for array, earlier in zip(self._learned(), saved, strict=True):
            array[...] = earlier

    def inspect(self) -> Inspection:
        """The latest window, and the filter."""
        template = unpack(self.filter.template, *self.fourier.shape)
        return Inspection(as_image(self.patch), template, np.fft.fftshift(self.response))

    def _learned(self) -> list[np.ndarray]:
        colours = [self.histogram.counts] if self.histogram else []
        return [*self.filter.learned, *colours, self.appearance.templates, self.judge.usual]

    def _respond(self, *, anywhere: bool = False) -> tuple[float, float, float]:
        taper, weights = self.anywhere if anywhere else (self.extractor.taper, self.nearness)
        self.filter.respond(self.extractor.channels, taper, self.response)
        if self.histogram:
            self.histogram.weigh(self.response)
        down, right, peak = find_peak(self.response, weights, not self.config.paper)
        return down - self.bias[0], right - self.bias[1], peak


def _extractor(config: Config, patch: np.ndarray) -> Extractor:
    if callable(config.features):
        return Custom(patch, config.features)
    if config.features == "grey":
        return Pixels(patch, about_mean=config.grey_about_mean)
    return Gradients(patch, with_colour=config.features == "hog-colour")


def _filter(config: Config, fourier: Fourier, height: float, width: float) -> RidgeFilter | ConstrainedFilter:
    channels, rows, columns = fourier.shape
    label = label_spectrum(rows, columns, config.label_sigma * math.sqrt(height * width))
    if config.constrained:
        return ConstrainedFilter(
            fourier, label, box_window(rows, columns, height, width), config.regularization
        )
    if callable(config.kernel):
        return CustomRidgeFilter(fourier, config.kernel, label, config.regularization)
    kappa = Kernel(KERNEL_NAMES.index(config.kernel), channels, config.kernel_sigma, config.degree)
    return RidgeFilter(fourier, kappa, label, config.regularization)
