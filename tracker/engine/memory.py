"""All that the kernels have learned about one target."""

from typing import NamedTuple

import numpy as np

from tracker.engine.confidence import USUAL
from tracker.engine.rig import Parts
from tracker.maths.compute.jit import f32
from tracker.maths.features.patch import Pose
from tracker.maths.filters.appearance import POINTS
from tracker.maths.filters.histogram import Histogram, empty_histogram
from tracker.maths.filters.path import new_path
from tracker.maths.filters.scale import Sizes, empty_sizes
from tracker.maths.filters.scenery import Plate, empty_lattice

_NOTES = np.dtype(
    [
        ("x", float),  # The place and the peak of the last frame that the filter was trained on.
        ("y", float),
        ("peak", float),
        ("bias_down", float),  # Cells. Colour and the box put the peak off centre, even on the first frame.
        ("bias_right", float),
        ("aspect", float),  # The logarithm of w/h of the last box that was given.
        ("shape_rests", bool),  # Whether to leave the size alone on the next frame.
        ("growth", float),  # Steps of the tiles a frame, as a running mean.
        ("spin", float),  # Radians a frame.
        ("error", float),  # Sizes. The usual error of the path's forecast.
        ("crossing", float),  # Frames for which a look-alike may still be pulling the match aside.
    ]
)


class Memory(NamedTuple):
    """Arrays that kernels change in place. `usual` and `notes` hold one record each."""

    template: np.ndarray  # Packed spectra: the ridge's x̂, or the constrained filter's f̂.
    alpha: np.ndarray
    histogram: Histogram
    recent: np.ndarray  # The look inside the box: two running means, and the user's own.
    lasting: np.ndarray
    first: np.ndarray
    sizes: Sizes
    plate: Plate
    path: np.ndarray
    usual: np.ndarray
    notes: np.ndarray


def empty_memory(parts: Parts, pose: Pose) -> Memory:
    """A memory that fits a rig, of a target at rest, for `teach` to fill."""
    planes = len(parts.features.patch)
    recent, lasting, first = np.zeros((3, len(parts.features.channels) * POINTS), f32)
    return Memory(
        np.zeros_like(parts.work.spectrum),
        np.zeros_like(parts.response),
        empty_histogram(planes),
        recent,
        lasting,
        first,
        empty_sizes(parts.rotation),
        Plate(*empty_lattice(planes)),
        new_path(pose.x, pose.y),
        np.zeros(1, USUAL),
        np.zeros(1, _NOTES),
    )
