"""The inside view: what a filter sees, what it has learned, and where it finds a match."""

import numpy as np

from tracker.base.opencv import cv2
from tracker.engine.result import Inspection
from tracker.results.answers import TargetResult
from tracker.results.drawing.overlay import colour_of
from tracker.window.style import DIM, LINE, MARGIN, RAISED, blank, write

_CAPTIONS = ("Patch", "Template", "Response")
_TILE_RANGE = (112, 224)


def draw_inside(target: tuple[TargetResult, Inspection] | None, height: int) -> np.ndarray:
    """A column of three pictures for a target and its inspection, `height` high if they fit."""
    side = int(np.clip((height - MARGIN - LINE) // len(_CAPTIONS) - LINE, *_TILE_RANGE))
    panel = blank(side + 2 * MARGIN, max(height, (side + LINE) * len(_CAPTIONS) + LINE + MARGIN))
    tiles = [np.full((1, 1, 3), RAISED, np.uint8)] * len(_CAPTIONS)
    if target is None:
        write(panel, "No target", MARGIN, 4, DIM)
    else:
        sighting, inside = target
        write(panel, f"Inside target #{sighting.id}", MARGIN, 4, colour_of(sighting.id))
        tiles = [
            _patch(inside.patch),
            _template(inside.template),
            _response(inside.response, sighting.confidence),
        ]
    for row, (caption, tile) in enumerate(zip(_CAPTIONS, tiles, strict=True)):
        top = LINE + row * (side + LINE)
        write(panel, caption, MARGIN, top, DIM)
        _fit(tile, panel[top + LINE : top + LINE + side, MARGIN : MARGIN + side])
    return panel


def _patch(patch: np.ndarray) -> np.ndarray:
    levels = (np.clip(patch, 0, 1) * 255).astype(np.uint8)
    return levels if levels.ndim == 3 else cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR)


def _template(template: np.ndarray) -> np.ndarray:
    """One channel as it is, and many as their strength in each cell."""
    if template.shape[2] == 1:
        return cv2.cvtColor(_levels(template[..., 0]), cv2.COLOR_GRAY2BGR)
    return cv2.applyColorMap(_levels(np.linalg.norm(template, axis=2)), cv2.COLORMAP_VIRIDIS)


def _response(response: np.ndarray, confidence: float) -> np.ndarray:
    """The peak is as bright as the tracker is sure, so that the map fades when the target is hidden."""
    return cv2.applyColorMap(_levels(response, 255 * max(confidence, 0.2)), cv2.COLORMAP_INFERNO)


def _levels(values: np.ndarray, top: float = 255) -> np.ndarray:
    return ((values - values.min()) * top / (np.ptp(values) or 1)).astype(np.uint8)


def _fit(tile: np.ndarray, square: np.ndarray) -> None:
    """Enlarge a tile into the middle of a square. Cells stay sharp, since they are what the filter has."""
    side = len(square)
    height, width = (max(round(length * side / max(tile.shape[:2])), 1) for length in tile.shape[:2])
    top, left = (side - height) // 2, (side - width) // 2
    square[top : top + height, left : left + width] = cv2.resize(
        tile, (width, height), interpolation=cv2.INTER_AREA
    )
