"""NanoTrack v3, a Siamese network that scores and outlines a template's target all over a patch.

A patch is a square centred on the target: float32 (3, side, side), BGR from 0 to 255. With p = (w + h) / 2,
√((w + p)(h + p)) pixels of the frame make `TEMPLATE_SIDE` pixels of any patch, so a smaller one sees less.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from tracker.base.errors import InputError
from tracker.base.opencv import cv2
from tracker.engine.network.shapes import STRIDE, TEMPLATE_SIDE, TRAINED_SIDE, points, resized
from tracker.engine.network.weights import Folder, chosen_folder, find_weights

SEARCH_SIDES = range(159, TRAINED_SIDE + 1, STRIDE)  # docs/neural.md shows why none is smaller


class Network:
    """Holds only the name of the weights' folder, so it is cheap to make, copy and share among threads."""

    def __init__(self, folder: Folder | None = None, ready: tuple[int, ...] = ()) -> None:
        """Bad files are refused now. The nets for the search sides in `ready` are also loaded now."""
        self._folder = chosen_folder(folder)
        _parts(self._folder)
        for side in ready:
            _load(self._folder, side)

    def embed(self, patch: np.ndarray) -> np.ndarray:
        """The template, (96, 8, 8), of the target in a patch of `TEMPLATE_SIDE`."""
        backbone, _ = _parts(self._folder)
        side = _side_of(patch, [TEMPLATE_SIDE])
        return backbone.run(side, {"input": patch[None]}, ["output"])[0][0]

    def search(self, template: np.ndarray, patch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A candidate for each of `points(side)`, in a patch whose side is among `SEARCH_SIDES`.

        Returns:
            The scores, (n,) from 0 to 1, and the boxes, (n, 4) as centre x, centre y, width and height, in
            pixels of the patch and from its centre.
        """
        backbone, head = _parts(self._folder)
        side = _side_of(patch, SEARCH_SIDES)
        (features,) = backbone.run(side, {"input": patch[None]}, ["output"])
        logits, edges = head.run(side, {"input1": template[None], "input2": features}, ["output1", "output2"])
        background, target = logits.reshape(2, -1)
        left, top, right, bottom = edges.reshape(4, -1)
        x, y = points(side).T
        boxes = np.column_stack([x + (right - left) / 2, y + (bottom - top) / 2, left + right, top + bottom])
        return expit(target - background), boxes


def _side_of(patch: np.ndarray, sides: Sequence[int]) -> int:
    side = patch.shape[-1]
    if patch.dtype != np.float32 or patch.shape != (3, side, side) or side not in sides:
        raise InputError(
            f"a patch must be float32 (3, side, side) with a side in {list(sides)}, "
            f"not {patch.dtype} {patch.shape}"
        )
    return side


class _Part:
    """The backbone or the head. Each call borrows a loaded net, so threads never share one.

    There is no lock, which a fork could leave held. OpenCV's number of threads is left to the program,
    because it holds for the whole process and is not safe to change while another thread is in OpenCV.
    """

    def __init__(self, file: Path) -> None:
        self._content = file.read_bytes()
        self._idle: defaultdict[int, list[cv2.dnn.Net]] = defaultdict(list)

    def run(self, side: int, inputs: dict[str, np.ndarray], outputs: list[str]) -> Sequence[np.ndarray]:
        try:
            net = self._idle[side].pop()
        except IndexError:
            net = cv2.dnn.readNetFromONNX(np.frombuffer(resized(self._content, side), np.uint8))
        for name, value in inputs.items():
            net.setInput(value, name)
        results = net.forward(outputs)
        self._idle[side].append(net)
        return results


@cache
def _parts(folder: Path | None) -> tuple[_Part, _Part]:
    backbone, head = find_weights("v3", folder)
    return _Part(backbone), _Part(head)


@cache
def _load(folder: Path | None, side: int) -> None:
    """OpenCV sets a net up on its first run."""
    network = Network(folder)
    template = network.embed(np.zeros((3, TEMPLATE_SIDE, TEMPLATE_SIDE), np.float32))
    network.search(template, np.zeros((3, side, side), np.float32))
