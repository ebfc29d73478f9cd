"""All that the window shows, as one picture. The video is at its top left, where the mouse expects it."""

import functools
from dataclasses import replace

import numpy as np

from tracker.base.box import Box
from tracker.base.opencv import cv2
from tracker.results.drawing.overlay import LOST, Colour, Overlay, colour_of
from tracker.window.inside import draw_inside
from tracker.window.player import KEYS, Player
from tracker.window.style import (
    ACCENT,
    BACKGROUND,
    BRIGHT,
    DIM,
    LINE,
    MARGIN,
    RAISED,
    blank,
    flow,
    plate,
    text_width,
    wrap,
    write,
)

_LARGEST = (960, 540)  # With the bars and the inside view, that fits a screen of 1366 by 768.
_SMALLEST, _NARROWEST_BAR = 320, 420
_MOUSE = {"Drag": "add", "Right-click": "remove"}
_PADDING = 6  # between a plate's edge and its text


def fitting_scale(width: int, height: int) -> float:
    """Frames are shown pixel for pixel, unless they would outgrow a laptop or be too small to draw on."""
    return min(_LARGEST[0] / width, _LARGEST[1] / height, max(_SMALLEST // max(width, height), 1))


class Screen:
    """Draws a player: the video with its targets, a status line, the keys, and the inside view."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._overlays = {False: Overlay(), True: Overlay()}  # Each keeps its own trails.
        self._canvas = blank(1, 1)
        self._video_size = (1, 1)

    def draw(self) -> np.ndarray:
        """The picture for the player's present state."""
        player = self._player
        frame = player.frame
        if player.mirrored:
            targets = tuple(replace(target, box=player.as_shown(target.box)) for target in frame.targets)
            frame = replace(frame, image=cv2.flip(frame.image, 1), targets=targets)
        video = self._overlays[player.mirrored].draw(frame, player.scale)
        _mark_selection(video, player)
        height, width = video.shape[:2]
        bar_width = max(width, _NARROWEST_BAR)
        keys = _draw_keys(bar_width, tuple(binding.is_on(player) for binding in KEYS.values()))
        canvas = _join([video, _draw_status(player, bar_width), keys], axis=0)
        if player.inside:
            target = player.selected
            shown = None if target is None else (target, player.pipeline.targets.inspect(target.id))
            canvas = _join([canvas, draw_inside(shown, len(canvas))], axis=1)
        self._canvas, self._video_size = canvas, (bar_width, height)
        return self.with_notice(player.notice)

    def with_notice(self, text: str) -> np.ndarray:
        """The last picture with a line over the foot of the video. It asks nothing of the trackers."""
        if not text:
            return self._canvas
        canvas, (width, height) = self._canvas.copy(), self._video_size
        rows = wrap(text, width - 4 * MARGIN)
        plate_width, plate_height = max(map(text_width, rows)) + 2 * MARGIN, len(rows) * LINE + _PADDING
        top = max(height - plate_height - MARGIN, 0)
        plate(canvas, (width - plate_width) // 2, top, plate_width, plate_height, BACKGROUND)
        for number, row in enumerate(rows):
            write(canvas, row, (width - text_width(row)) // 2, top + _PADDING // 2 + number * LINE)
        return canvas


def _join(parts: list[np.ndarray], axis: int) -> np.ndarray:
    """Stack pictures down (axis 0) or across (axis 1), with background beside the smaller ones."""
    extent = max(part.shape[1 - axis] for part in parts)
    padded = []
    for part in parts:
        spare = extent - part.shape[1 - axis]
        below, beside = (spare, 0) if axis else (0, spare)
        padded.append(cv2.copyMakeBorder(part, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=BACKGROUND))
    return np.concatenate(padded, axis=axis)


def _mark_selection(video: np.ndarray, player: Player) -> None:
    """Draw the box being dragged, and brackets around the selected target where there is a choice."""
    target = player.selected
    if target and (player.redrawing or len(player.frame.targets) > 1):
        left, top, right, bottom = _corners(player.as_shown(target.box), player.scale, grow=7)
        arm = min(12, (right - left) // 3, (bottom - top) // 3)
        # The top corners are left to the target's tag.
        brackets = [
            [(x, bottom - arm), (x, bottom), (x + step, bottom)] for x, step in ((left, arm), (right, -arm))
        ]
        _outline(video, brackets, BRIGHT)
    if player.dragged:
        left, top, right, bottom = _corners(player.as_shown(player.dragged), player.scale)
        colour = colour_of(target.id) if target and player.redrawing else BRIGHT
        _outline(video, [[(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]], colour)


def _corners(box: Box, scale: float, grow: int = 0) -> tuple[int, int, int, int]:
    left, top, right, bottom = (round(side * scale) for side in box.xyxy)
    return left - grow, top - grow, right + grow, bottom + grow


def _outline(video: np.ndarray, lines: list[list[tuple[int, int]]], colour: Colour) -> None:
    """Lines with a shadow, so that they show on any picture."""
    points = np.array(lines, np.int32)
    cv2.polylines(video, list(points + 1), False, BACKGROUND, 2)
    cv2.polylines(video, list(points), False, colour, 2)


def _draw_status(player: Player, width: int) -> np.ndarray:
    bar = blank(width, LINE + _PADDING)
    source, frame = player.pipeline.source, player.frame
    right = width - MARGIN
    badges = [("REC", LOST, BRIGHT)] * player.recording + [
        ("END" if player.ended else "PAUSED", ACCENT, BACKGROUND)
    ] * (player.paused or player.ended)
    for text, colour, ink in badges:
        right -= text_width(text) + 2 * _PADDING
        _badge(bar, text, right, _PADDING, colour, ink)
        right -= _PADDING

    last = "" if source.length is None else f" of {source.start + source.length - 1}"
    items = [(player.pipeline.spec, BRIGHT), (f"frame {frame.index}{last}", DIM)]
    if frame.targets:
        lost = sum(not target.found for target in frame.targets)
        items.append((f"{len(frame.targets) - lost} tracked" + f", {lost} lost" * bool(lost), DIM))
        if player.tracking_seconds:
            items.append((f"{player.tracking_seconds * 1000:.1f} ms a frame", DIM))
    # Every digit gets the room of the widest, so that the line holds still while numbers run.
    widths = [text_width("".join("0" if c.isdigit() else c for c in text)) for text, _ in items]
    for (text, colour), (left, row) in zip(items, flow(widths, right - MARGIN, 2 * MARGIN), strict=True):
        if row == 0:
            write(bar[:, :right], text, MARGIN + left, _PADDING, colour)
    return bar


@functools.lru_cache(maxsize=32)
def _draw_keys(width: int, switched_on: tuple[bool, ...]) -> np.ndarray:
    entries = [(name, label, False) for name, label in _MOUSE.items()]
    entries += [(key.title(), KEYS[key].label, on) for key, on in zip(KEYS, switched_on, strict=True)]
    widths = [text_width(name) + 3 * _PADDING + text_width(label) for name, label, _ in entries]
    places = flow(widths, width - 2 * MARGIN, MARGIN + 2)
    bar = blank(width, (places[-1][1] + 1) * LINE + _PADDING + 2)
    for (name, label, on), (left, row) in zip(entries, places, strict=True):
        left, top = MARGIN + left, row * LINE + 2
        _badge(bar, name, left, top, *((ACCENT, BACKGROUND) if on else (RAISED, BRIGHT)))
        write(bar, label, left + text_width(name) + 3 * _PADDING, top, BRIGHT if on else DIM)
    return bar


def _badge(picture: np.ndarray, text: str, left: int, top: int, colour: Colour, ink: Colour) -> None:
    plate(picture, left, top + 3, text_width(text) + 2 * _PADDING, LINE - 6, colour)
    write(picture, text, left + _PADDING, top, ink)
