"""NanoTrack v3, a Siamese network that scores and outlines a template's target all over a patch.

A patch is a square centred on the target: float32 (3, side, side), BGR from 0 to 255. The target is as large
in every patch, so a smaller patch sees less of the frame.
"""

import os
import struct
from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tracker.base.box import Box, box_round
from tracker.base.errors import InputError
from tracker.engine.network.runtime import load
from tracker.maths.features.frame import Picture
from tracker.maths.features.patch import Pose, sample

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

STRIDE = 16  # Pixels from one cell of features to the next.
TEMPLATE_SIDE, TRAINED_SIDE = 127, 255
SEARCH_SIDES = range(159, TRAINED_SIDE + 1, STRIDE)  # A smaller window loses the target.
# The authors' penalty on a change of size or shape, and their weight on nearness to the middle.
_PENALTY, _WINDOW_SHARE = 0.138, 0.455
_SIZE_RATE = 0.348  # The share of a change of size that they believe, at a score of 1.
_SMALLEST_SIDE = 10.0  # Pixels.
_BACKBONE, _HEAD = range(2)


class Network:
    """Holds only the name of the weights' folder, so it is cheap to make, copy and share among threads."""

    def __init__(self, folder: str | os.PathLike[str] | None = None, ready: tuple[int, ...] = ()) -> None:
        """Bad files are refused now. The nets for the search sides in `ready` are also loaded now."""
        from tracker.engine.network.weights import chosen_folder  # Its downloader is slow to import.

        self._folder = chosen_folder(folder)
        _session(self._folder, _BACKBONE, TEMPLATE_SIDE)
        for part, side in product((_BACKBONE, _HEAD), ready):
            _session(self._folder, part, side)

    def embed(self, patch: np.ndarray) -> np.ndarray:
        """The template, (96, 8, 8), of the target in a patch of `TEMPLATE_SIDE`."""
        backbone = _session(self._folder, _BACKBONE, _side_of(patch, [TEMPLATE_SIDE]))
        return backbone.run(["output"], {"input": patch[None]})[0][0]

    def search(self, template: np.ndarray, patch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A candidate for each of `points(side)`, in a patch whose side is among `SEARCH_SIDES`.

        Returns:
            The scores, (n,) from 0 to 1, and the boxes, (n, 4) as centre x, centre y, width and height, in
            pixels of the patch and from its centre.
        """
        side = _side_of(patch, SEARCH_SIDES)
        backbone, head = _session(self._folder, _BACKBONE, side), _session(self._folder, _HEAD, side)
        (features,) = backbone.run(["output"], {"input": patch[None]})
        logits, edges = head.run(["output1", "output2"], {"input1": template[None], "input2": features})
        (background, target), edges = logits.reshape(2, -1), edges.reshape(4, -1).T
        before, after = edges[:, :2], edges[:, 2:]  # From each point to the left and top, and the other two.
        boxes = np.hstack([points(side) + (after - before) / 2, np.maximum(before + after, 1e-3)])
        return 0.5 + 0.5 * np.tanh((target - background).astype(float) / 2), boxes


class NanoTrack:
    """The network alone as a tracker, with its authors' frame step. It keeps its first template for ever.

    A picture is a frame as `FrameFormat.read` gives it.

    Attributes:
        box: Where the target is. The next step searches round it, so a caller may move it.
        score: From 0 to 1, how sure the network was in the last step. It never reports a loss.
    """

    def __init__(self, network: Network, picture: Picture, box: Box) -> None:
        self._network, self._template = network, network.embed(_cut(picture, box, TEMPLATE_SIDE))
        self.box, self.score = box, 1.0

    def step(self, picture: Picture, side: int = TRAINED_SIDE) -> tuple[Box, float]:
        """Move to the best box in the next frame. A smaller `side` is quicker, and does not see as far."""
        self.box, self.score = self.look(picture, self.box, side)
        return self.box, self.score

    def look(self, picture: Picture, near: Box, side: int = TRAINED_SIDE) -> tuple[Box, float]:
        """The box and the score that a step from `near` would give. It changes nothing."""
        scores, boxes = self._network.search(self._template, _cut(picture, near, side))
        boxes *= context_side(near.w, near.h) / TEMPLATE_SIDE
        merits, penalised = rank_boxes(scores, boxes, near.w, near.h, side)
        best, limits = merits.argmax(), picture.shape[1::-1]
        centre = np.clip(near.center + boxes[best, :2], 0, limits)
        size = near[2:] + _SIZE_RATE * penalised[best] * (boxes[best, 2:] - near[2:])
        size = np.clip(size, _SMALLEST_SIDE, limits)
        return box_round(*centre.tolist(), *size.tolist()), float(scores[best])


def _cut(picture: Picture, box: Box, side: int) -> np.ndarray:
    patch, extent = np.empty((3, side, side), np.float32), context_side(box.w, box.h) * side / TEMPLATE_SIDE
    sample(picture, Pose(*box.center, extent, extent), patch, 0, side)
    patch *= 255
    return patch.clip(0, 255, out=patch)


def rank_boxes(
    scores: np.ndarray, boxes: np.ndarray, w: float, h: float, side: int
) -> tuple[np.ndarray, np.ndarray]:
    """The authors' merit for each box from `search`, for a `w` by `h` target, and its penalised score."""
    growth = context_side(boxes[:, 2], boxes[:, 3]) / context_side(w, h)
    stretch = boxes[:, 2] * h / (boxes[:, 3] * w)
    change = np.maximum(growth, 1 / growth) * np.maximum(stretch, 1 / stretch)
    scores = scores * np.exp(-_PENALTY * (change - 1))
    return (1 - _WINDOW_SHARE) * scores + _WINDOW_SHARE * _nearness(side), scores


@cache
def _nearness(side: int) -> np.ndarray:
    return (0.5 + 0.5 * np.cos(np.pi * points(side) / points(TRAINED_SIDE)[-1])).prod(axis=1)


def load_network(folder: object) -> Network:
    """From the weights in `folder`, or in the usual places if that is None."""
    if not isinstance(folder, str | os.PathLike | None):
        raise InputError(f"weights must be a folder, not {folder!r}")
    return Network(folder, ready=(TRAINED_SIDE,))


def context_side(w: Any, h: Any) -> Any:
    """The side of the square round a target that makes `TEMPLATE_SIDE` pixels of a patch."""
    return ((1.5 * w + 0.5 * h) * (0.5 * w + 1.5 * h)) ** 0.5


@cache
def points(side: int) -> np.ndarray:
    """Where the candidates are judged from: (n, 2) as x and y from the centre, a square grid row by row."""
    count = side // STRIDE
    steps = (np.arange(count) - (count - 1) / 2) * STRIDE
    return np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)


def _side_of(patch: np.ndarray, sides: Sequence[int]) -> int:
    side = patch.shape[-1]
    if patch.dtype != np.float32 or patch.shape != (3, side, side) or side not in sides:
        raise InputError(
            f"a patch must be float32 (3, side, side) with a side in {list(sides)}, not {patch.dtype} "
            f"{patch.shape}"
        )
    return side


@cache
def _contents(folder: Path | None) -> tuple[bytes, ...]:
    """The backbone's file and the head's."""
    from tracker.engine.network.weights import find_weights

    return tuple(file.read_bytes() for file in find_weights("nanotrack-v3", folder))


@cache
def _session(folder: Path | None, part: int, side: int) -> "InferenceSession":
    """All targets and threads share it."""
    return load(_resized(_contents(folder)[part], side))


def _resized(content: bytes, side: int) -> bytes:
    """The backbone's or the head's file, for patches of `side` pixels.

    The layers work at any size, but the files spell out the shapes for 255 pixels, and ONNX Runtime takes no
    other. Checksums fix their every byte, so those numbers are replaced where they stand.
    """
    for old, new in zip(_spellings(TRAINED_SIDE), _spellings(side), strict=True):
        content = content.replace(old, new)
    return content


def _spellings(side: int) -> list[bytes]:
    """Each way in which the files give a height and a width that depend on the side."""
    grids = side // STRIDE, side // STRIDE + 1  # Smaller first, so that shrinking replaces nothing twice.
    # In a Reshape's constant they are 64-bit integers.
    constants = [struct.pack("<2q", grid, grid) for grid in grids]
    # In a declared input or output each is a protobuf message round a varint, of 7 bits to the byte.
    varints = [*(bytes([grid]) for grid in grids), bytes([side & 0x7F | 0x80, side >> 7])]
    return constants + [(bytes([0x0A, len(varint) + 1, 0x08]) + varint) * 2 for varint in varints]
