"""The maths of KCF (Henriques et al., 2015) in plain NumPy, to read, call and change. See docs/maths.md.

A patch `x` or `z` is (rows, columns) or (rows, columns, channels), and has n numbers in all. `X` and `Z` are
matrices of floats with one sample in each row. A map has one number for each cyclic shift of a patch, with
no shift at [0, 0]. The tests hold the compiled trackers to these functions.
"""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.fft import fft2, ifft2

from tracker.base.box import BoxLike, as_box, box_round
from tracker.base.errors import InputError, StateError
from tracker.engine.result import Result
from tracker.maths.features.frame import FrameFormat, as_pixels

__all__ = [
    "Tracker",
    "crop",
    "cyclic_shifts",
    "detect",
    "fhog",
    "gaussian_correlation",
    "gaussian_kernel",
    "label",
    "linear_correlation",
    "linear_kernel",
    "peak",
    "polynomial_correlation",
    "polynomial_kernel",
    "ridge_dual",
    "ridge_kernel",
    "ridge_primal",
    "train",
    "window",
]

Array = np.ndarray
Correlation = Callable[[Array, Array], Array]

_HALVE_FROM = 100  # The paper halves the picture for a target of this size.
_SMALLEST_SIDE, _FEWEST_CELLS, _LARGEST_PATCH = 6, 4, 4096  # The limits of `paper=True`.
_RANGES: dict[str, tuple[Any, float, float]] = {
    "cell": (Integral, 1, 16),
    "padding": (Real, 0, 10),
    "label_sigma": (Real, 0.01, 1),
    "regularization": (Real, 1e-8, 1e4),
    "learning_rate": (Real, 0, 1),
}

# Ridge regression, solved densely. Each form minimises ‖Xω − y‖² + λ‖ω‖².


def ridge_primal(X: Array, y: Array, lam: float) -> Array:
    """ω = (XᵀX + λI)⁻¹Xᵀy, with one weight for each number of a sample."""
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)


def ridge_dual(X: Array, y: Array, lam: float) -> Array:
    """α = (XXᵀ + λI)⁻¹y, with one weight for each sample. Then ω = Xᵀα."""
    return np.linalg.solve(X @ X.T + lam * np.eye(len(X)), y)


def ridge_kernel(K: Array, y: Array, lam: float) -> Array:
    """α = (K + λI)⁻¹y, where a kernel's matrix K takes the place of XXᵀ."""
    return np.linalg.solve(K + lam * np.eye(len(K)), y)


def linear_kernel(X: Array, Z: Array) -> Array:
    """Kᵢⱼ = xᵢ·zⱼ / n."""
    return X @ Z.T / X.shape[1]


def polynomial_kernel(X: Array, Z: Array, degree: int = 9) -> Array:
    """Kᵢⱼ = (xᵢ·zⱼ / n + 1)ᵇ, where b is the degree."""
    return (linear_kernel(X, Z) + 1) ** degree


def gaussian_kernel(X: Array, Z: Array, sigma: float = 0.5) -> Array:
    """Kᵢⱼ = exp(−‖xᵢ − zⱼ‖² / σ²n)."""
    distance = np.array([np.mean((x - Z) ** 2, axis=1) for x in X])
    return np.exp(-distance / sigma**2)


def cyclic_shifts(x: Array) -> Array:
    """The matrix of all cyclic shifts. Row s is the patch as seen from a window that has moved by s."""
    x = _channels(x)
    return np.array([np.roll(x, (-i, -j), axis=(0, 1)).ravel() for i, j in np.ndindex(x.shape[:2])])


# The same regression over all cyclic shifts, by FFT. A correlation is the map k[s] = κ(x, z shifted by s).


def linear_correlation(x: Array, z: Array) -> Array:
    """k = c / n, where c = F⁻¹(Σ x̂* ẑ) is the dot product of x with every shift of z."""
    x, z = _channels(x), _channels(z)
    if x.shape != z.shape:
        raise InputError(f"the two patches must have one shape, not {x.shape} and {z.shape}")
    x_hat, z_hat = fft2(x, axes=(0, 1)), fft2(z, axes=(0, 1))
    c = ifft2(np.sum(x_hat.conj() * z_hat, axis=2)).real
    return c / x.size


def polynomial_correlation(x: Array, z: Array, degree: int = 9) -> Array:
    """k = (c / n + 1)ᵇ, where b is the degree."""
    return (linear_correlation(x, z) + 1) ** degree


def gaussian_correlation(x: Array, z: Array, sigma: float = 0.5) -> Array:
    """k = exp(−(‖x‖² + ‖z‖² − 2c) / σ²n)."""
    x, z = _channels(x), _channels(z)
    distance = np.mean(x**2) + np.mean(z**2) - 2 * linear_correlation(x, z)
    return np.exp(-distance / sigma**2)


def train(x: Array, y: Array, kernel: Correlation = gaussian_correlation, lam: float = 1e-4) -> Array:
    """The map α that fits the shifts of x to the label y: α̂ = ŷ / (k̂ˣˣ + λ)."""
    k = kernel(x, x)
    if np.shape(k) != np.shape(y) or not np.isfinite(k).all():
        raise InputError(
            "the kernel and the label must each have one finite number for each shift, but their shapes are "
            f"{np.shape(k)} and {np.shape(y)}"
        )
    return ifft2(fft2(y) / (fft2(k) + lam)).real


def detect(alpha: Array, x: Array, z: Array, kernel: Correlation = gaussian_correlation) -> Array:
    """The map f that scores every shift of z, by what was learned from x: f̂ = k̂ˣᶻ α̂."""
    return ifft2(fft2(kernel(x, z)) * fft2(alpha)).real


def peak(response: Array) -> Array:
    """The shift with the highest score, as (down, right) in cells."""
    row, column = np.unravel_index(response.argmax(), response.shape)
    return np.array([_shifts(response.shape[0])[row], _shifts(response.shape[1])[column]])


# From a picture to a patch and its label.


def label(rows: int, columns: int, sigma: float) -> Array:
    """The map y = exp(−‖s‖² / 2σ²), which is the score wanted for each shift s."""
    return np.exp(-(_shifts(rows)[:, None] ** 2 + _shifts(columns) ** 2) / (2 * sigma**2))


def window(rows: int, columns: int) -> Array:
    """The cosine window, which fades a patch out where its shifts wrap. It is (rows, columns, 1)."""
    return np.outer(np.hanning(rows), np.hanning(columns))[:, :, None]


def crop(frame: Array, centre: Array, rows: int, columns: int, step: int = 1) -> Array:
    """A grey patch round (row, column), as (rows, columns, 1). Each value is the mean of step² pixels."""
    pixels = as_pixels(frame)
    size = step * np.array([rows, columns])
    top, left = np.floor(centre - size / 2 + 0.501).astype(int)  # a half rounds up, despite rounding errors
    down = np.clip(top + np.arange(size[0]), 0, pixels.shape[0] - 1)  # past the frame, its border repeats
    across = np.clip(left + np.arange(size[1]), 0, pixels.shape[1] - 1)
    patch = pixels[np.ix_(down, across)].reshape(rows, step, columns, step, -1).mean(axis=(1, 3), dtype=float)
    if patch.shape[2] == 1:
        return patch
    return 0.114 * patch[:, :, :1] + 0.587 * patch[:, :, 1:2] + 0.299 * patch[:, :, 2:3]


def fhog(patch: Array) -> Array:
    """The 31 fHOG features (Felzenszwalb et al., 2010) of each cell of 4×4 pixels, for values from 0 to 1."""
    dx, dy = _gradient(_channels(patch))
    # Each pixel votes for the nearest of 18 directions, or for the earlier of two that are equally near.
    direction = np.ceil(np.degrees(np.arctan2(dy, dx)) / 20 - 0.5 - 1e-9) % 18
    signed = _pool(np.hypot(dx, dy) * (direction == np.arange(18)[:, None, None]))
    unsigned = signed[:9] + signed[9:]
    # Each cell is divided by the energy of each of the four blocks of 2×2 cells that hold it, and clipped.
    energy = np.pad(np.sum(unsigned**2, axis=0), 1, "edge")
    block = np.sqrt(energy[:-1, :-1] + energy[:-1, 1:] + energy[1:, :-1] + energy[1:, 1:] + 1e-4)
    norms = np.array([block[:-1, :-1], block[:-1, 1:], block[1:, :-1], block[1:, 1:]])
    clipped = np.minimum(np.concatenate([signed, unsigned]) / norms[:, None], 0.2)
    orientations = 0.5 * clipped.sum(axis=0)
    textures = 0.2357 * clipped[:, :18].sum(axis=1)
    return np.dstack([*orientations, *textures])


@dataclass(kw_only=True, eq=False)
class Tracker:
    """KCF, made of the functions above. With its defaults, it gives the boxes of `kcf:paper=true`.

    Attributes:
        features: Turns a grey patch, from 0 to 1, into (rows, columns, channels).
        cell: The pixels that make a side of one of those cells.
        kernel: One of the three correlations, or a function like them.
        padding, label_sigma, regularization, learning_rate: As for `tracker.create`.
    """

    features: Callable[[Array], Array] = fhog
    cell: int = 4
    kernel: Correlation = gaussian_correlation
    padding: float = 1.5
    label_sigma: float = 0.1
    regularization: float = 1e-4
    learning_rate: float = 0.02

    def __post_init__(self) -> None:
        for name in ("features", "kernel"):
            if not callable(value := getattr(self, name)):
                raise InputError(f"{name} must be a function, as in tracker.reference, not {value!r}")
        for name, (kind, low, high) in _RANGES.items():
            if not (isinstance(value := getattr(self, name), kind) and low <= value <= high):
                number = "whole number" if kind is Integral else "number"
                raise InputError(f"{name} must be a {number} from {low:g} to {high:g}, not {value!r}")

    def init(self, frame: Array, box: BoxLike) -> None:
        """Learn the target in a box (x, y, w, h). Frames are as for `tracker.Tracker`."""
        box = as_box(box)
        video = FrameFormat.of(frame, box)
        size = np.maximum([box.h, box.w], _SMALLEST_SIDE)
        step = 2 if size.prod() >= _HALVE_FROM**2 else 1
        cells = np.maximum(size // step * (1 + self.padding) // self.cell, _FEWEST_CELLS).astype(int)
        if cells.max() * self.cell > _LARGEST_PATCH:
            raise InputError(f"a {box.w:g}x{box.h:g} box needs a patch past {_LARGEST_PATCH} pixels a side")
        self._box, self._video, self._step = box, video, step
        self.centre = np.array(box.center[::-1])
        # The centre stays in the frame, or no further out than it began.
        self._bounds = np.minimum(self.centre, 0), np.maximum(self.centre, frame.shape[:2])
        self.y = label(cells[0], cells[1], self.label_sigma * np.sqrt(size.prod()) / (step * self.cell))
        self.x = self._sample(frame)
        self.alpha = train(self.x, self.y, self.kernel, self.regularization)

    def update(self, frame: Array) -> Result:
        """Find the target, and learn its new look. It is always found, and the confidence is the peak."""
        if not hasattr(self, "alpha"):
            raise StateError("update was called before init: call init(frame, box) first")
        response = detect(self.alpha, self.x, self._sample(frame), self.kernel)
        motion = peak(response) * self.cell * self._step
        self.centre = self.centre + motion
        x = self._sample(frame)
        alpha = train(x, self.y, self.kernel, self.regularization)
        self.x = self.x + self.learning_rate * (x - self.x)
        self.alpha = self.alpha + self.learning_rate * (alpha - self.alpha)
        self.centre = np.clip(self.centre, *self._bounds)
        (row, column), (down, right) = self.centre.tolist(), motion.tolist()
        box = box_round(column, row, self._box.w, self._box.h)
        return Result(box, float(response.max().clip(0, 1)), True, (right, down), (column, row))

    def _sample(self, frame: Array) -> Array:
        """The windowed features round the centre."""
        black, gain = self._video.read(frame).levels
        rows, columns = self.y.shape
        grey = (crop(frame, self.centre, rows * self.cell, columns * self.cell, self._step) - black) * gain
        x = _channels(self.features(np.nan_to_num(grey, posinf=0, neginf=0)))
        if x.shape[:2] != (rows, columns) or not np.isfinite(x).all():
            raise InputError(
                f"with cell={self.cell}, the features of a {grey.shape[:2]} patch must be finite and have "
                f"{(rows, columns)} cells, but their shape is {x.shape}"
            )
        return x * window(rows, columns)


def _channels(x: Array) -> Array:
    return np.atleast_3d(np.asarray(x, float))


def _shifts(size: int) -> Array:
    """The shift that each index of a map stands for: 0, 1, 2, ..., -2, -1."""
    return np.fft.ifftshift(np.arange(size, dtype=float) - size // 2)


def _gradient(patch: Array) -> tuple[Array, Array]:
    """Central differences, from the channel where they are largest. The outermost pixels have none."""
    dx, dy = np.zeros((2, *patch.shape))
    dx[1:-1, 1:-1] = (patch[1:-1, 2:] - patch[1:-1, :-2]) / 2
    dy[1:-1, 1:-1] = (patch[2:, 1:-1] - patch[:-2, 1:-1]) / 2
    strongest = np.hypot(dx, dy).argmax(axis=2, keepdims=True)
    return np.take_along_axis(dx, strongest, 2)[:, :, 0], np.take_along_axis(dy, strongest, 2)[:, :, 0]


def _pool(planes: Array) -> Array:
    """Sum each plane over cells of 4×4 pixels. A pixel is shared between the nearest cells."""

    def shares(size: int) -> Array:
        centres = 4 * np.arange(size // 4) + 1.5
        return np.maximum(1 - abs(np.arange(size) - centres[:, None]) / 4, 0)

    return shares(planes.shape[-2]) @ planes @ shares(planes.shape[-1]).T
