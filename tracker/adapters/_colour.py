"""The channel order of libraries that work in RGB."""

import numpy as np


def from_rgb(image: np.ndarray) -> np.ndarray:
    """A BGR view of an RGB or RGBA image. Anything else passes through, for the tracker to judge."""
    if isinstance(image, np.ndarray) and image.ndim == 3 and image.shape[2] in (3, 4):
        return image[..., 2::-1]
    return image
