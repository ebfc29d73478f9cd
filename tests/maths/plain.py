"""The `hog-colour` features in plain NumPy, to hold the compiled ones to. `tracker.reference` has fHOG."""

import numpy as np
from scipy.ndimage import convolve

from tracker.reference import _gradient, _pool


def orientation_channels(patch):
    """(planes, height, width) to (9, rows, columns)."""
    dx, dy = _gradient(np.dstack(patch).astype(float))
    waves = [np.hypot(dx, dy) * np.exp(1j * k * np.arctan2(dy, dx)) for k in range(5)]
    contrast, *sums = (_pool(wave) for wave in waves)
    nearby = convolve(contrast.real**2, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest") + 4e-5
    edge = np.mean(np.abs(sums) ** 2, axis=0)
    texture = 0.6 * (contrast.real - 0.6 * np.sqrt(edge)) / np.sqrt(nearby)
    sums = np.array([0.24, 0.36, 0.21, 0.3])[:, None, None] * sums / np.sqrt(edge + 0.15 * nearby)
    return np.array([texture, *(part for wave in sums for part in (wave.real, wave.imag))])


def colour_channels(patch, taper):
    """(planes, height, width) to (5, cells)."""
    planes, height, width = patch.shape
    means = patch.astype(float).reshape(planes, height // 4, 4, width // 4, 4).mean(axis=(2, 4))
    means = means.reshape(planes, -1)
    if planes == 1:
        channels = 0.6 * np.maximum(1 - 4 * abs(means - (np.arange(5)[:, None] + 0.5) / 5), 0)
    else:
        (blue, green, red), light = means, means.mean(axis=0)
        hue = ((red - green) / 2**0.5 + 1j * (red + green - 2 * blue) / 6**0.5) / (light + 0.2)
        hue *= abs(hue) / (abs(hue) ** 2 + 0.15**2)
        level = (2.5 * light - 1.25).clip(-1, 1)
        channels = np.array(
            [0.6 * abs(hue), 0.75 * hue.real, 0.75 * hue.imag, 0.5 * level, 0.85 * abs(level)]
        )
    channels -= np.average(channels, axis=1, weights=taper)[:, None]
    return channels * 0.22 / np.sqrt(np.mean(channels**2) + 1.5e-3)
