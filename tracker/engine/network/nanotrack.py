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
from typing import TYPE_CHECKING, Any, NamedTuple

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
NEAR_SIDE = 191  # It costs about half as much, and is enough where the target's place is roughly known.
SEARCH_SIDES = range(159, TRAINED_SIDE + 1, STRIDE)  # A smaller window loses the target.
# The authors' penalty on a change of size or shape, and their weight on nearness to the middle.
_PENALTY, _WINDOW_SHARE = 0.138, 0.455
_SIZE_RATE = 0.348  # The share of a change of size that they believe, at a score of 1.
_SMALLEST_SIDE = 10.0  # Pixels.
_HABIT_SHARE = 0.5  # How much of its error on the first frame it goes on making.
_LARGEST_HABIT = 0.4  # As a share of a side.
_SAME_THING = 0.2  # Two of the network's boxes that overlap by less are of different things.
_NO_SCORE = -5.0  # Log odds. Lower scores say no more than this one.
_BACKBONE, _HEAD = range(2)


class Sighting(NamedTuple):
    """The best box in one window. Scores are log odds.

    Attributes:
        score: The network's own, which is high for most things that look roughly like the target.
        rival: The best score of anything else in the window.
        unanimity: From 0 to 1, how closely the other boxes of the same thing overlap this one.
    """

    box: Box
    score: float
    rival: float
    unanimity: float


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
            The scores, (n,) as log odds, and the boxes, (n, 4) as centre x, centre y, width and height, in
            pixels of the patch and from its centre.
        """
        side = _side_of(patch, SEARCH_SIDES)
        backbone, head = _session(self._folder, _BACKBONE, side), _session(self._folder, _HEAD, side)
        (features,) = backbone.run(["output"], {"input": patch[None]})
        logits, edges = head.run(["output1", "output2"], {"input1": template[None], "input2": features})
        (background, target), edges = logits.reshape(2, -1), edges.reshape(4, -1).T
        before, after = edges[:, :2], edges[:, 2:]  # From each point to the left and top, and the other two.
        boxes = np.hstack([points(side) + (after - before) / 2, np.maximum(before + after, 1e-3)])
        return (target - background).astype(float), boxes


class NanoTrack:
    """The network with one target's template, which it keeps for ever.

    A picture is a frame as `FrameFormat.read` gives it.
    """

    def __init__(self, network: Network, picture: Picture, box: Box) -> None:
        self._network, self._template = network, network.embed(_cut(picture, box, TEMPLATE_SIDE))
        self._shift, self._stretch = np.zeros(2), np.ones(2)

    def calibrate(self, picture: Picture, box: Box) -> None:
        """Draw all later boxes more as this one is drawn. A user may box a face where it would box a head."""
        scores, boxes = self._search(picture, box, NEAR_SIDE)
        best = boxes[_rank(chance_of(scores), boxes, box.w, box.h, NEAR_SIDE)[0].argmax()]
        errors = np.array([(box.center - best[:2]) / best[2:], np.log(box[2:] / best[2:])])
        shift, stretch = _HABIT_SHARE * errors.clip(-_LARGEST_HABIT, _LARGEST_HABIT)
        self._shift, self._stretch = shift, np.exp(stretch)

    def look(self, picture: Picture, near: Box, side: int = TRAINED_SIDE, frames: int = 1) -> Sighting:
        """The authors' frame step, from a box whose size is `frames` old. It never reports a loss."""
        scores, boxes = self._search(picture, near, side)
        chances = chance_of(scores)
        merits, penalised = _rank(chances, boxes, near.w, near.h, side)
        best, limits = merits.argmax(), picture.shape[1::-1]
        rate = (1 - (1 - _SIZE_RATE) ** frames) * penalised[best]
        centre = np.clip(boxes[best, :2], 0, limits)
        size = np.clip(near[2:] + rate * (boxes[best, 2:] - near[2:]), _SMALLEST_SIDE, limits)
        overlaps = _overlaps(boxes, boxes[best])
        same = overlaps >= _SAME_THING
        return Sighting(
            box_round(*centre.tolist(), *size.tolist()),
            float(scores[best]),
            float(scores[~same].max(initial=_NO_SCORE)),
            float(np.average(overlaps[same], weights=chances[same])),
        )

    def glimpse(self, picture: Picture, near: Box, known: Box) -> tuple[Box, float]:
        """The best place anywhere in a wide window, other than the `known` one, and its score."""
        scores, boxes = self._search(picture, near, TRAINED_SIDE)
        scores[_overlaps(boxes, np.array([*known.center, known.w, known.h])) >= _SAME_THING] = _NO_SCORE
        best = scores.argmax()
        return moved_to(near, *boxes[best, :2].tolist()), float(scores[best])

    def _search(self, picture: Picture, near: Box, side: int) -> tuple[np.ndarray, np.ndarray]:
        """As `Network.search`, but in pixels of the frame."""
        scores, boxes = self._network.search(self._template, _cut(picture, near, side))
        boxes *= context_side(near.w, near.h) / TEMPLATE_SIDE
        boxes[:, :2] += near.center + self._shift * boxes[:, 2:]
        boxes[:, 2:] *= self._stretch
        return scores.clip(min=_NO_SCORE), boxes


def moved_to(box: Box, x: float, y: float) -> Box:
    """A box of the same size round another centre."""
    return box_round(x, y, box.w, box.h)


def chance_of(odds: Any) -> Any:
    """The chance, from 0 to 1, that has these log odds."""
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _overlaps(boxes: np.ndarray, one: np.ndarray) -> np.ndarray:
    """Intersection over union, of boxes that are given by their centres and sizes."""
    spans = (boxes[:, 2:] + one[2:]) / 2 - abs(boxes[:, :2] - one[:2])
    shared = spans.clip(0, np.minimum(boxes[:, 2:], one[2:])).prod(axis=1)
    return shared / (boxes[:, 2] * boxes[:, 3] + one[2] * one[3] - shared)


def _cut(picture: Picture, box: Box, side: int) -> np.ndarray:
    patch, extent = np.empty((3, side, side), np.float32), context_side(box.w, box.h) * side / TEMPLATE_SIDE
    sample(picture, Pose(*box.center, extent, extent), patch, 0, side)
    patch *= 255
    return patch.clip(0, 255, out=patch)


def _rank(
    chances: np.ndarray, boxes: np.ndarray, w: float, h: float, side: int
) -> tuple[np.ndarray, np.ndarray]:
    """The authors' merit for each box from `search`, for a `w` by `h` target, and its penalised chance."""
    growth = context_side(boxes[:, 2], boxes[:, 3]) / context_side(w, h)
    stretch = boxes[:, 2] * h / (boxes[:, 3] * w)
    change = np.maximum(growth, 1 / growth) * np.maximum(stretch, 1 / stretch)
    penalised = chances * np.exp(-_PENALTY * (change - 1))
    return (1 - _WINDOW_SHARE) * penalised + _WINDOW_SHARE * _nearness(side), penalised


@cache
def _nearness(side: int) -> np.ndarray:
    return (0.5 + 0.5 * np.cos(np.pi * points(side) / points(TRAINED_SIDE)[-1])).prod(axis=1)


def load_network(folder: object) -> Network:
    """From the weights in `folder`, or in the usual places if that is None."""
    if not isinstance(folder, str | os.PathLike | None):
        raise InputError(f"weights must be a folder, not {folder!r}")
    return Network(folder, ready=(NEAR_SIDE, TRAINED_SIDE))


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
