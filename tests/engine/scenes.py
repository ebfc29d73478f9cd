"""Small generated scenes whose truth is exact."""

import cv2
import numpy as np

import tracker
from tracker import Box

PRESETS = ["csk", "dcf", "kcf", "fast", "accurate"]
SCALING = ["fast", "accurate"]
START = Box(100, 90, 40, 48)


def texture(seed, height, width):
    """Coloured blotches of several sizes."""
    rng = np.random.default_rng(seed)
    layers = (
        cv2.resize(
            rng.random((height // size + 2, width // size + 2, 3)),
            (width, height),
            interpolation=cv2.INTER_CUBIC,
        )
        for size in (5, 12)
    )
    return (sum(layers) * 160 - 32).clip(0, 255).astype(np.uint8)


BACKGROUND = texture(0, 240, 320) // 3 + 70
SPRITE = texture(1, 48, 40)


def render(*boxes, background=BACKGROUND, sprite=SPRITE, degrees=0.0):
    """The background, with the sprite stretched over each box."""
    frame = background.astype(np.float32)
    rgba = np.dstack([sprite, np.ones(sprite.shape[:2])]).astype(np.float32)
    for box in map(Box._make, boxes):
        linear = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2] * (
            box.w / rgba.shape[1],
            box.h / rgba.shape[0],
        )
        offset = np.subtract(box.center, 0.5) - linear @ (np.subtract(rgba.shape[1::-1], 1) / 2)
        layer = cv2.warpAffine(rgba, np.c_[linear, offset], frame.shape[1::-1])
        frame = frame * (1 - layer[..., 3:]) + layer[..., :3]
    return frame.round().astype(np.uint8)


def moved(box, dx, dy):
    return Box(box.x + dx, box.y + dy, box.w, box.h)


def zoomed(box, factor):
    x, y = box.center
    return Box(x - box.w * factor / 2, y - box.h * factor / 2, box.w * factor, box.h * factor)


WALK = [moved(START, 2.3 * i, 9 * np.sin(i / 5)) for i in range(20)]
WALK_FRAMES = [render(box) for box in WALK]


def started(name, frame=WALK_FRAMES[0], box=START, **options):
    made = tracker.create(name, **options)
    made.init(frame, box)
    return made


def follow(name, frames, box=START, **options):
    """The results for all frames but the first."""
    frames = iter(frames)
    made = started(name, next(frames), box, **options)
    return [made.update(frame) for frame in frames]


def boxes(results):
    return np.array([result.box for result in results])


def error(result, box):
    """The distance between centres."""
    return np.hypot(*np.subtract(result.box.center, box.center))
