"""The fixed half of a target's model: its layout, its buffers, and the parts that a `Config` names."""

import math
from typing import Any, NamedTuple

import numpy as np

from tracker.engine.config import Config
from tracker.engine.layout import Layout
from tracker.engine.tuning import Tuning
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.fourier import Fourier, Workspace
from tracker.maths.compute.jit import f32
from tracker.maths.features import channels
from tracker.maths.features.channels import Features
from tracker.maths.features.window import box_window, flat_window
from tracker.maths.filters.appearance import POINTS
from tracker.maths.filters.constrained import Constraint, make_constraint
from tracker.maths.filters.histogram import STRIDE, box_mean_spectrum
from tracker.maths.filters.kernels import make_kernel
from tracker.maths.filters.response import label_spectrum
from tracker.maths.filters.ridge import Ridge
from tracker.maths.filters.scenery import Change, empty_lattice


class Parts(NamedTuple):
    """What kernels read of a `Rig`. Maps are flat over rows × columns."""

    tuning: Tuning
    layout: Layout
    height: float  # The target, in cells.
    width: float
    features: Features
    work: Workspace
    ridge: Ridge
    constraint: Constraint
    constrained: bool  # Which of those two solvers is used.
    histogram: bool
    scale: bool
    aspect: bool
    rotation: bool
    scenery: bool
    box_spectrum: np.ndarray
    flat_taper: np.ndarray  # Takes the place of the cosine window in a search anywhere.
    response: np.ndarray


class Sample(NamedTuple):
    """All that learning needs of one searched window."""

    spectrum: np.ndarray
    bins: np.ndarray
    look: np.ndarray
    change: Change
    moved: np.ndarray  # For each cell, from `tuning.scenery` where it is scenery to 1.
    odds: np.ndarray  # For each cell, the odds that its colours are the target's.
    match: np.ndarray  # One record of `MATCH`.


# Where the match is, in cells from the window's middle, and its evidence, which `confidence.py` explains.
MATCH = np.dtype(
    [(name, float) for name in ("down", "right", "peak", "rival", "recent", "lasting", "presence", "first")]
)


class Rig:
    """Holds nothing that was learned, so a copy is built afresh."""

    def __init__(
        self, config: Config, layout: Layout, patch: np.ndarray, previous: "Rig | None" = None
    ) -> None:
        """`patch` is the first window. The FFT plans of `previous` are taken over, if they fit."""
        self.config = config
        if callable(config.features):
            rows, columns, count = shape = channels.call_checked(config.features, patch).shape
        else:
            features = channels.built_in(config.feature_kind, patch)
            rows, columns, count = features.rows, features.columns, len(features.channels)
        fits = previous and previous.fourier.shape == (count, rows, columns) and not config.calls_back
        self.fourier: Fourier = (
            previous.fourier if previous and fits else Fourier(count, rows, columns, config.backend)
        )
        if callable(config.features):
            features = channels.custom(config.features, patch, shape, self.fourier.callbacks.add)
        height, width = rows / layout.down, columns / layout.across
        label = label_spectrum(rows, columns, config.label_sigma * math.sqrt(height * width)).astype(f32)
        box = box_window(rows, columns, height, width)
        kappa = make_kernel(config.kernel, self.fourier, config.kernel_sigma, config.degree)
        self.parts = Parts(
            config.tuning,
            layout,
            height,
            width,
            features,
            self.fourier.work,
            Ridge(kappa, label, config.regularization),
            make_constraint(label, box, config.regularization),
            config.constrained,
            config.histogram,
            config.scale,
            config.aspect,
            config.rotation,
            config.scenery,
            box_mean_spectrum(box, rows, columns),
            flat_window(rows, columns),
            np.zeros(rows * columns, f32),
        )
        self.handle = Bundle(self.parts).handle
        self._samples: list[Bundle[Sample]] = []
        self._samples_taken = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Rig, (self.config, self.parts.layout, self.parts.features.patch), self.parts.response

    def __setstate__(self, response: np.ndarray) -> None:
        self.parts.response[:] = response

    def take_sample(self) -> Bundle[Sample]:
        """Room for one window, which is the caller's own until `release_samples`."""
        if self._samples_taken == len(self._samples):
            self._samples.append(Bundle(_empty_sample(self.parts)))
        self._samples_taken += 1
        return self._samples[self._samples_taken - 1]

    def release_samples(self) -> None:
        """A new frame begins, and the last one's candidates are done with."""
        self._samples_taken = 0


def _empty_sample(parts: Parts) -> Sample:
    planes, height, width = parts.features.patch.shape
    return Sample(
        np.zeros_like(parts.work.spectrum),
        np.zeros((height // STRIDE, width // STRIDE), np.uint32),
        np.zeros(len(parts.features.channels) * POINTS, f32),
        Change(*empty_lattice(planes)),
        np.ones_like(parts.response),
        np.ones_like(parts.response),
        np.zeros(1, MATCH),
    )
