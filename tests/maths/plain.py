"""The features in plain NumPy, to hold the compiled ones to."""

import numpy as np
from scipy.ndimage import convolve


def strongest_gradient(patch):
    """Central differences, from the plane where they are largest."""
    patch = patch.astype(float)
    dx, dy = np.zeros_like(patch), np.zeros_like(patch)
    dx[:, 1:-1, 1:-1] = (patch[:, 1:-1, 2:] - patch[:, 1:-1, :-2]) / 2
    dy[:, 1:-1, 1:-1] = (patch[:, 2:, 1:-1] - patch[:, :-2, 1:-1]) / 2
    strongest = np.hypot(dx, dy).argmax(axis=0)[None]
    return (np.take_along_axis(d, strongest, 0)[0] for d in (dx, dy))


def pool(values):
    """Bilinear sums over cells of 4×4 pixels."""
    down, across = (
        np.maximum(1 - abs(np.arange(size) - 1.5 - 4 * np.arange(size // 4)[:, None]) / 4, 0)
        for size in values.shape[-2:]
    )
    return down @ values @ across.T


def fhog(patch):
    """(planes, height, width) to (31, rows, columns)."""
    dx, dy = strongest_gradient(patch)
    # A vertical gradient lies between two bins, and goes to the earlier one.
    bins = np.floor(np.degrees(np.arctan2(dy, dx)) / 20 + 0.5 - 1e-9).astype(int) % 18
    votes = np.hypot(dx, dy) * (bins == np.arange(18)[:, None, None])
    signed = pool(votes)
    unsigned = signed[:9] + signed[9:]
    energy = np.pad((unsigned**2).sum(axis=0), 1, "edge")
    blocks = (energy[:-1, :-1] + energy[:-1, 1:] + energy[1:, :-1] + energy[1:, 1:] + 1e-4) ** -0.5
    norms = np.array([blocks[:-1, :-1], blocks[:-1, 1:], blocks[1:, :-1], blocks[1:, 1:]])
    clipped = np.minimum(np.concatenate([signed, unsigned]) * norms[:, None], 0.2)
    return np.concatenate([0.5 * clipped.sum(axis=0), 0.2357 * clipped[:, :18].sum(axis=1)])


def orientation_channels(patch):
    """(planes, height, width) to (9, rows, columns)."""
    dx, dy = strongest_gradient(patch)
    waves = [np.hypot(dx, dy) * np.exp(1j * k * np.arctan2(dy, dx)) for k in range(5)]
    contrast, *sums = (pool(wave) for wave in waves)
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
