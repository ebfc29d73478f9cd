"""A one-dimensional correlation filter over sizes or angles of the target, as in DSST (Danelljan et al., 2014)."""

import functools
import math

import numpy as np

from tracker.features import hog
from tracker.features.frame import Frame
from tracker.features.patch import Pose, sample
from tracker.filters.response import vertex
from tracker.jit import f32, index, kernel

_SIDE = 6  # Cells a side of each tile.
_MARGIN = 1.3  # A tile takes in the target's outline too.
_LABEL_SIGMA = 1.0  # In steps.
_REGULARIZATION = 1e-2
_RATE = 0.025
_FINE = 4  # The response is evaluated this many times a step.


class ShapeFilter:
    """Finds by how many steps the target has grown or turned, from an odd number of tiles a step apart."""

    def __init__(self, count: int, *, growth: float = 1.0, turn: float = 0.0) -> None:
        self.growth, self.turn = growth, turn
        steps = np.arange(count) - count // 2
        self.variants = np.stack([growth**steps, growth**steps, turn * steps], axis=1)
        self.strip = np.zeros((1, _SIDE * hog.CELL, count * _SIDE * hog.CELL), f32)
        self.channels = np.zeros((hog.CHANNELS, count * _SIDE * _SIDE), f32)
        # Features are real, so half the spectrum along the tiles will do: (frequency, real or imaginary, feature).
        self.spectra = np.zeros((count // 2 + 1, 2, hog.CHANNELS * _SIDE * _SIDE), f32)
        self.template = np.zeros_like(self.spectra)
        self.power = np.zeros(len(self.spectra))

    def start(self, frame: Frame, pose: Pose) -> None:
        """Forget everything, and learn the target at `pose`."""
        self.template[:] = self.power[:] = 0
        self._measure(frame, pose, 1.0)

    def follow(self, frame: Frame, pose: Pose) -> tuple[float, float]:
        """The factor in size and the change of angle since `pose`. Also learns the target as found."""
        steps = self._measure(frame, pose, _RATE)
        return self.growth**steps, self.turn * steps

    def _measure(self, frame: Frame, pose: Pose, rate: float) -> float:
        x, y, w, h, angle = pose
        sample(frame, (x, y, w * _MARGIN, h * _MARGIN, angle), self.strip, self.variants)
        tables = _tables(len(self.variants))
        return _measure(self.strip, self.channels, *tables, self.spectra, rate, self.template, self.power)


@functools.cache
def _tables(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights within a tile, the windowed DFT along the tiles, and the label's spectrum. Never written to."""
    fade = np.sqrt(np.hanning(_SIDE + 2)[1:-1])
    steps = np.arange(count) - count // 2
    dft = np.exp(-2j * np.pi * np.outer(np.arange(count // 2 + 1), steps) / count)
    label = (dft @ np.exp(-0.5 * (steps / _LABEL_SIGMA) ** 2)).real
    return (
        np.tile(np.outer(fade, fade).ravel(), hog.CHANNELS).astype(f32),
        dft * np.hanning(count + 2)[1:-1],
        label,
    )


@kernel
def _measure(
    strip: np.ndarray,
    channels: np.ndarray,
    fade: np.ndarray,
    dft: np.ndarray,
    y_hat: np.ndarray,
    z_hat: np.ndarray,
    rate: float,
    template: np.ndarray,
    power: np.ndarray,
) -> float:
    hog.fhog(strip, channels)
    _transform(channels.reshape(-1), fade, dft, z_hat)
    count = dft.shape[1]
    steps = _locate(template, power, y_hat, z_hat, count)
    for k in range(len(z_hat)):  # Shift the sample by the steps found, and average it in.
        cos, sin = (
            f32(math.cos(2 * math.pi * k * steps / count)),
            f32(math.sin(2 * math.pi * k * steps / count)),
        )
        energy = f32(0)
        for i in range(fade.size):
            real, imaginary = z_hat[k, 0, i], z_hat[k, 1, i]
            energy += real * real + imaginary * imaginary
            template[k, 0, i] += f32(rate) * (real * cos - imaginary * sin - template[k, 0, i])
            template[k, 1, i] += f32(rate) * (real * sin + imaginary * cos - template[k, 1, i])
        power[k] += rate * (energy - power[k])
    return steps


@kernel
def _transform(features: np.ndarray, fade: np.ndarray, dft: np.ndarray, z_hat: np.ndarray) -> None:
    """With so few tiles, the DFT as a plain sum is quicker than an FFT for each feature."""
    count, tile = dft.shape[1], np.empty(fade.size, f32)
    z_hat.fill(0)
    for t in range(count):
        for line in range(hog.CHANNELS * _SIDE):
            for x in range(_SIDE):
                tile[line * _SIDE + x] = features[index((line * count + t) * _SIDE + x)]
        for k in range(len(z_hat)):
            real, imaginary = f32(dft[k, t].real), f32(dft[k, t].imag)
            for i in range(tile.size):
                value = tile[i] * fade[i]
                z_hat[k, 0, i] += real * value
                z_hat[k, 1, i] += imaginary * value


@kernel
def _locate(
    template: np.ndarray, power: np.ndarray, y_hat: np.ndarray, z_hat: np.ndarray, count: int
) -> float:
    reach = count // 2 * _FINE
    response = np.zeros(2 * reach + 1)
    for k in range(1, len(z_hat)):  # The mean, k = 0, adds the same to every step.
        real, imaginary = f32(0), f32(0)
        for i in range(z_hat.shape[2]):
            real += template[k, 0, i] * z_hat[k, 0, i] + template[k, 1, i] * z_hat[k, 1, i]
            imaginary += template[k, 0, i] * z_hat[k, 1, i] - template[k, 1, i] * z_hat[k, 0, i]
        r_hat = y_hat[k] * complex(real, imaginary) / (power[k] + _REGULARIZATION)
        for j in range(response.size):
            angle = 2 * math.pi * k * (j - reach) / (_FINE * count)
            response[j] += r_hat.real * math.cos(angle) - r_hat.imag * math.sin(angle)
    best = reach
    for j in range(response.size):
        if response[j] > response[best]:
            best = j
    between = vertex(response[best - 1], response[best], response[best + 1]) if 0 < best < 2 * reach else 0.0
    return (best - reach + between) / _FINE
