"""The fixed half of a target's model: the geometry of its window, its buffers, and its parts."""

import math
from typing import Any, NamedTuple

import numpy as np

from tracker.base.errors import InputError
from tracker.engine.config import Config
from tracker.engine.decide import Evidence
from tracker.engine.tuning import Tuning
from tracker.maths.compute.bundle import Bundle
from tracker.maths.compute.fourier import Fourier, Workspace
from tracker.maths.compute.jit import f32, helper
from tracker.maths.features import channels, signature
from tracker.maths.features.channels import MIN_CELLS, Features, box_window, flat_window
from tracker.maths.features.patch import Pose
from tracker.maths.filters.appearance import POINTS
from tracker.maths.filters.background import Difference, empty_lattice
from tracker.maths.filters.constrained import Constraint, make_constraint
from tracker.maths.filters.histogram import STRIDE, box_mean_spectrum
from tracker.maths.filters.response import label_spectrum
from tracker.maths.filters.ridge import Ridge, make_kernel

_HALVE_FROM = 100  # The papers halve the picture for a target of this size.
_LARGEST_PAPER_PATCH = 4096


class Geometry(NamedTuple):
    """The window is `across` by `down` times the target, sampled to `width` by `height` pixels."""

    across: float
    down: float
    width: int
    height: int
    paper: bool  # The window is cut on whole pixels, and the target moves by whole cells.


def geometry_for(config: Config, w: float, h: float) -> Geometry:
    """The geometry for a target of that size."""
    span, cell = 1 + config.padding, config.own_cell
    coarseness = int(config.cell or cell) / cell  # Another size of cell is had by resampling the patch.
    if not config.paper:
        side = max(round(config.patch_side / coarseness / cell), MIN_CELLS) * cell
        return Geometry(span, span, side, side, False)
    step = (2 if math.sqrt(w * h) >= _HALVE_FROM else 1) * coarseness
    width, height = (max(int(side // step * span) // cell, MIN_CELLS) * cell for side in (w, h))
    if max(width, height) > _LARGEST_PAPER_PATCH:
        raise InputError(
            f"with paper=True a {w:g}x{h:g} box needs a patch of {width}x{height} pixels, past the limit of "
            f"{_LARGEST_PAPER_PATCH} a side"
        )
    return Geometry(width * step / w, height * step / h, width, height, True)


@helper
def window_round(geometry: Geometry, pose: Pose) -> Pose:
    """The search window round a target."""
    x, y, w, h = pose.x, pose.y, pose.w * geometry.across, pose.h * geometry.down
    if geometry.paper:
        x, y = math.floor(x - w / 2 + 0.501) + w / 2, math.floor(y - h / 2 + 0.501) + h / 2
    return Pose(x, y, w, h, pose.angle)


class Parts(NamedTuple):
    """What kernels read of a `Rig`. Maps are flat over rows × columns. The switches are `Config`'s."""

    tuning: Tuning
    geometry: Geometry
    height: float  # The target, in cells.
    width: float
    features: Features
    work: Workspace
    ridge: Ridge
    constraint: Constraint
    box_spectrum: np.ndarray
    flat_taper: np.ndarray  # Takes the place of the cosine window in a search anywhere.
    response: np.ndarray
    constrained: bool
    histogram: bool
    scale: bool
    aspect: bool
    rotation: bool
    lead: bool
    anchored: bool


class Sample(NamedTuple):
    """All that learning needs of one searched window. `match` and `evidence` hold one record each."""

    spectrum: np.ndarray
    bins: np.ndarray
    template: np.ndarray  # The features inside the match's box.
    signature: np.ndarray
    difference: Difference
    moved: np.ndarray  # For each cell, from `tuning.background_weight` where it is background to 1.
    odds: np.ndarray  # For each cell, the odds that its colours are the target's.
    match: np.ndarray
    evidence: np.ndarray


# The match's centre in pixels, and in cells from the window's middle; what makes its `Evidence`; its score.
_MATCH_FIELDS = "x y down right peak recent lasting likeness presence crossing vacant score"
_MATCH = np.dtype([(name, float) for name in _MATCH_FIELDS.split()])
_EVIDENCE = np.dtype([(name, type(value)) for name, value in Evidence._field_defaults.items()], align=True)


class Rig:
    """Holds nothing that was learned, so a copy is built afresh."""

    def __init__(
        self, config: Config, geometry: Geometry, patch: np.ndarray, old: "Rig | None" = None
    ) -> None:
        """`patch` is the first window. The FFT plans of an `old` rig are taken over, if they fit."""
        self.config = config
        if callable(config.features):
            rows, columns, count = shape = channels.call_checked(config.features, patch).shape
        else:
            features = channels.built_in(config.feature_kind, patch)
            rows, columns, count = features.rows, features.columns, len(features.channels)
        if old and old.fourier.shape == (count, rows, columns) and not config.calls_back:
            self.fourier: Fourier = old.fourier
        else:
            self.fourier = Fourier(count, rows, columns, config.backend)
        if callable(config.features):
            features = channels.custom(config.features, patch, shape, self.fourier.callbacks.add)
        height, width = rows / geometry.down, columns / geometry.across
        label = label_spectrum(rows, columns, config.label_sigma * math.sqrt(height * width)).astype(f32)
        box = box_window(rows, columns, height, width)
        kappa = make_kernel(config.kernel, self.fourier, config.kernel_sigma, int(config.degree))
        self.parts = Parts(
            config.tuning,
            geometry,
            height,
            width,
            features,
            self.fourier.work,
            Ridge(kappa, label, config.regularization),
            make_constraint(label, box, config.regularization),
            box_mean_spectrum(box, rows, columns) if config.histogram else np.zeros(1, np.complex64),
            flat_window(rows, columns),
            np.zeros(rows * columns, f32),
            config.constrained and config.kernel == "linear",
            config.histogram,
            config.scale,
            config.aspect,
            config.rotation,
            config.lead,
            config.anchored,
        )
        self.bundle = Bundle(self.parts)
        self.samples = [self._empty_sample()]  # The first is for the window at the expected place.
        self._taken = 1

    def __reduce__(self) -> tuple[Any, ...]:
        return Rig, (self.config, self.parts.geometry, self.parts.features.patch), self.parts.response

    def __setstate__(self, response: np.ndarray) -> None:
        self.parts.response[:] = response

    def take_sample(self) -> Bundle[Sample]:
        """Room for one more window, which is the caller's own until `release_samples`."""
        if self._taken == len(self.samples):
            self.samples.append(self._empty_sample())
        self._taken += 1
        return self.samples[self._taken - 1]

    def release_samples(self) -> None:
        """A new frame begins, and the last one's candidates are done with."""
        self._taken = 1

    def _empty_sample(self) -> Bundle[Sample]:
        features = self.parts.features
        planes, height, width = features.patch.shape
        sample = Sample(
            np.zeros_like(self.parts.work.spectrum),
            np.zeros((height // STRIDE, width // STRIDE), np.uint32),
            np.zeros(len(features.channels) * POINTS, f32),
            np.zeros(signature.SIZE, f32),
            Difference(*empty_lattice(planes)),
            np.ones_like(features.taper),
            np.ones_like(features.taper),
            np.zeros(1, _MATCH),
            np.zeros(1, _EVIDENCE),
        )
        return Bundle(sample)
