"""The paintings that the generated scene is put together from.

Colours are BGR. A sprite is a float32 (height, width, 4) array whose colour is premultiplied by its alpha.
"""

import numpy as np

from tracker.base.opencv import cv2

BALLOON_ASPECT = 0.74  # width over height
CLOUD_ASPECT = 2.3

_BALLOON_COLOURS = np.array(
    [(44, 48, 226), (40, 196, 255), (150, 62, 30), (24, 122, 250), (130, 50, 170), (140, 160, 10)], np.float32
)
# From far to near: height of the crest and its relief (shares of the frame's height), then the colour.
_RIDGES = [
    (0.47, 0.135, (196, 158, 138)),
    (0.62, 0.075, (160, 128, 92)),
    (0.73, 0.050, (112, 118, 62)),
    (0.84, 0.036, (70, 122, 66)),
    (0.95, 0.026, (44, 92, 44)),
]


def paint_landscape(width: int, height: int, rng: np.random.Generator) -> np.ndarray:
    """Sky, mountains and forest, as an 8-bit picture."""
    y = np.linspace(0, 1, height, dtype=np.float32)[:, None]
    picture = _mix((206, 128, 58), (214, 226, 244), np.clip(y / 0.6, 0, 1) ** 1.3 + np.zeros((1, width)))
    cirrus = _noise(width, height, rng, cells=(3, 9))
    picture = _mix(picture, (250, 248, 250), np.clip(cirrus * 0.45 - 0.05, 0, 0.7))
    for depth, (level, relief, colour) in enumerate(_RIDGES):
        crest = level + relief * (0.6 - 1.1 * _crags(width, rng))
        below = y - crest
        rock = _noise(width, height, rng, cells=(14, 6), persistence=0.62)
        sunward = np.gradient(rock, axis=1)
        ground = np.multiply.outer(1 + 0.045 * rock + 0.05 * sunward / sunward.std(), colour)
        if depth == 0:
            ground = _mix(ground, (250, 240, 238), np.clip((0.43 - y + 0.03 * rock) * 22, 0, 0.85))
        ground = _mix(ground, (222, 220, 216), np.clip(below * 3, 0, 1) * (0.62 - 0.14 * depth))
        picture = _mix(picture, ground, np.clip(below * height + 0.5, 0, 1))
        if depth >= 2:
            picture = _plant_pines(picture, crest, 0.019 * 1.75 ** (depth - 2), colour, rng)
    return picture.clip(0, 255).astype(np.uint8)


def paint_balloon(height: int, number: int) -> np.ndarray:
    """A sprite of a hot-air balloon that touches all four of its edges. Each `number` has its own livery."""
    rows, columns = 3 * height, round(3 * height * BALLOON_ASPECT)
    y = ((np.arange(rows) + 0.5) / rows)[:, None]
    x = ((np.arange(columns) + 0.5) / columns * 2 - 1)[None, :]
    dome = np.sqrt(np.clip(1 - (1 - y / 0.34) ** 2, 0, 1))
    taper = 0.17 + 0.83 * np.cos(np.clip((y - 0.34) / 0.47, 0, 1) * 1.35) ** 1.25 - 0.12 * (y - 0.34) / 0.47
    radius = np.where(y < 0.34, dome, taper)
    across = np.clip(x / radius, -1, 1)
    gore = np.arcsin(across) / np.pi * (7 + 2 * (number // 6 % 3)) + 0.5
    scallop = np.abs(gore % 1 - 0.5) * 2
    first, second, band = np.roll(_BALLOON_COLOURS, -number, axis=0)[:3]
    cloth = _mix(first, second, np.floor(gore) % 2)
    chevron = np.abs(y - 0.40 + 0.045 * scallop - 0.05 * np.sqrt(1 - across**2))
    cloth = _mix(_mix(cloth, (240, 246, 250), chevron < 0.075), band, (chevron < 0.042) | (y > 0.76))
    light = 0.66 + 0.36 * np.sqrt(1 - across**2) - 0.16 * across + 0.3 * (0.35 - y) - 0.13 * scallop**4
    envelope = (np.abs(x) < radius) & (y < 0.81)
    ropes = (y >= 0.81) & (np.abs(np.abs(x) - 0.17 + 0.45 * (y - 0.81)) < 0.014) & (y < 0.92)
    basket = (y >= 0.91) & (np.abs(x) < 0.15 - 0.3 * (y - 0.91))
    wicker = _mix((36, 70, 112), (22, 40, 66), (y < 0.93) + 0 * x)
    colour = _mix(wicker, cloth * light[..., None], envelope)
    sprite = _sprite(colour, envelope | ropes | basket)
    return cv2.resize(sprite, (round(height * BALLOON_ASPECT), height), interpolation=cv2.INTER_AREA)


def paint_cloud(height: int, rng: np.random.Generator) -> np.ndarray:
    """A sprite of a cumulus cloud, opaque in the middle."""
    width = round(height * CLOUD_ASPECT)
    billows = 0.011 * _noise(width, height, rng, cells=(14, 6))
    y, x = np.mgrid[:height, :width] / height
    thickness = np.full((height, width), -1.0)
    colour = np.zeros((height, width, 3), np.float32)
    puffs = [(1.1, 0.38, 0.33), (0.72, 0.5, 0.25), (1.52, 0.5, 0.26), (1.86, 0.66, 0.19), (0.42, 0.67, 0.19)]
    puffs += [
        (1.2, 0.66, 0.27),
        (0.8, 0.72, 0.21),
        (1.56, 0.74, 0.19),
        (0.22, 0.76, 0.11),
        (2.08, 0.76, 0.11),
    ]
    for cx, cy, radius in puffs:
        inside = radius - np.hypot(x - cx, y - cy) + billows
        shadow = 0.26 * ((y - cy) + 0.5 * (x - cx)) / radius + 0.75 * (y - 0.42) - 4 * billows
        shaded = _mix((254, 253, 253), (212, 188, 178), np.clip(shadow, 0, 1))
        colour = _mix(colour, shaded, np.where(inside > thickness, 1, 0) * (thickness < 0))
        colour = _mix(colour, shaded, np.clip(inside * 16, 0, 1))
        thickness = np.maximum(thickness, inside)
    return _sprite(colour, np.clip(np.minimum(thickness * 36, (0.9 - y + billows) * 16), 0, 1))


def _plant_pines(
    picture: np.ndarray, crest: np.ndarray, size: float, colour: tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    height, width = picture.shape[:2]
    canvas = picture.clip(0, 255).astype(np.uint8)
    density = _noise(width, 1, rng, cells=(7, 1))[0]
    for column in rng.integers(0, width, round(6 * width / height / size)):
        if density[column] < rng.normal(0, 0.4):
            continue
        tall = size * height * rng.uniform(0.7, 1.4)
        foot = np.array([column, crest[column] * height + tall * rng.uniform(0.1, 0.9)])
        green = (np.array(colour) * rng.uniform(0.55, 0.85)).tolist()
        for base, half in ((0.0, 0.26), (0.28, 0.2), (0.52, 0.14)):
            tier = foot + tall * np.array([(-half, -base), (half, -base), (0, -base - 0.5)])
            cv2.fillConvexPoly(canvas, np.round(tier * 16).astype(np.int32), green, cv2.LINE_AA, 4)
    return canvas


def _crags(width: int, rng: np.random.Generator) -> np.ndarray:
    """A skyline from about 0 to 1.5, with sharp peaks."""
    x = np.linspace(0, 1, width)
    knots = (6 * 2**octave for octave in range(7))
    return np.sum([np.interp(x, np.linspace(0, 1, n), rng.random(n)) * 6 / n for n in knots], axis=0) * 0.8


def _noise(
    width: int, height: int, rng: np.random.Generator, *, cells: tuple[int, int], persistence: float = 0.5
) -> np.ndarray:
    """Fractal noise of about unit spread, whose coarsest octave has `cells` (columns, rows)."""
    total = np.zeros((height, width), np.float32)
    for octave in range(5):
        grid = rng.standard_normal((cells[1] << octave, cells[0] << octave), np.float32)
        total += persistence**octave * cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC)
    return total


def _mix(under: np.typing.ArrayLike, over: np.typing.ArrayLike, share: np.ndarray) -> np.ndarray:
    under, over = np.asarray(under, np.float32), np.asarray(over, np.float32)
    return under + (over - under) * share.astype(np.float32)[..., None]


def _sprite(colour: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return np.dstack([colour.clip(0, 255) * alpha[..., None], alpha]).astype(np.float32)
