"""The features in plain NumPy, to hold the compiled ones to."""

import numpy as np


def fhog(patch):
    """(planes, height, width) to (31, rows, columns)."""
    patch = patch.astype(float)
    _, height, width = patch.shape
    dx, dy = np.zeros_like(patch), np.zeros_like(patch)
    dx[:, 1:-1, 1:-1] = (patch[:, 1:-1, 2:] - patch[:, 1:-1, :-2]) / 2
    dy[:, 1:-1, 1:-1] = (patch[:, 2:, 1:-1] - patch[:, :-2, 1:-1]) / 2
    strongest = np.hypot(dx, dy).argmax(axis=0)[None]
    dx, dy = (np.take_along_axis(d, strongest, 0)[0] for d in (dx, dy))
    # A vertical gradient lies between two bins, and goes to the earlier one.
    bins = np.floor(np.degrees(np.arctan2(dy, dx)) / 20 + 0.5 - 1e-9).astype(int) % 18
    votes = np.hypot(dx, dy) * (bins == np.arange(18)[:, None, None])
    down, across = (
        np.maximum(1 - abs(np.arange(size) - 1.5 - 4 * np.arange(size // 4)[:, None]) / 4, 0)
        for size in (height, width)
    )
    signed = down @ votes @ across.T
    unsigned = signed[:9] + signed[9:]
    energy = np.pad((unsigned**2).sum(axis=0), 1, "edge")
    blocks = (energy[:-1, :-1] + energy[:-1, 1:] + energy[1:, :-1] + energy[1:, 1:] + 1e-4) ** -0.5
    norms = np.array([blocks[:-1, :-1], blocks[:-1, 1:], blocks[1:, :-1], blocks[1:, 1:]])
    clipped = np.minimum(np.concatenate([signed, unsigned]) * norms[:, None], 0.2)
    return np.concatenate([0.5 * clipped.sum(axis=0), 0.2357 * clipped[:, :18].sum(axis=1)])


def colour_channels(patch, taper):
    """(planes, height, width) to (9, cells)."""
    planes, height, width = patch.shape
    means = patch.astype(float).reshape(planes, height // 4, 4, width // 4, 4).mean(axis=(2, 4))
    means = means.reshape(planes, -1)
    if planes == 1:
        channels = 0.6 * np.maximum(1 - 4.5 * abs(means - (np.arange(9)[:, None] + 0.5) / 9), 0)
    else:
        (blue, green, red), light = means, means.mean(axis=0)
        chroma = ((red - green) / 2**0.5 + 1j * (red + green - 2 * blue) / 6**0.5) / (light + 0.2)
        chroma /= np.hypot(abs(chroma), 0.15)
        hues = np.maximum((chroma * np.exp(-1j * np.radians(30 + 60 * np.arange(6)))[:, None]).real, 0) ** 2
        tones = 0.7 * np.maximum(1 - 2.5 * abs(light.clip(0.1, 0.9) - np.array([[0.1], [0.5], [0.9]])), 0)
        channels = np.concatenate([hues, tones])
    channels -= np.average(channels, axis=1, weights=taper)[:, None]
    return channels * 0.18 / np.sqrt(np.mean(channels**2) + 1e-3)
