"""Like animals that dart, rest and cross before a still camera."""

from collections.abc import Sequence

import cv2
import numpy as np

from tests.engine.scenes import texture

LENGTH, BREADTH = 26, 9


class Tank(Sequence):
    """Frames, made on demand. `centres` is (frames, animals, 2), and `boxes` has (x, y, w, h) for each."""

    def __init__(self, animals=5, frames=400, seed=0, size=(480, 360)):
        rng, self._seed = np.random.default_rng(seed), seed
        room = np.subtract(size, 2 * LENGTH)
        cells = np.ceil(np.sqrt(animals))
        place = (
            (np.c_[divmod(np.arange(animals), cells)] + rng.uniform(0.3, 0.7, (animals, 2))) / cells * room
        )
        heading, speed, cruise = rng.uniform(0, 2 * np.pi, animals), np.ones(animals), np.ones(animals)
        centres, headings = [], []
        for _ in range(frames):
            cruise = np.where(rng.random(animals) < 0.02, rng.choice([0, 1.5, 2.5], animals), cruise)
            darts = rng.random(animals) < 0.015
            speed += 0.2 * (cruise - speed) + darts * rng.uniform(6, 12, animals)
            heading += rng.normal(0, 0.08, animals) * np.minimum(speed, 1) + darts * rng.normal(
                0, 0.6, animals
            )
            inwards = np.arctan2(*(room / 2 - place).T[::-1]) - heading
            heading += 0.25 * np.sign(np.sin(inwards)) * (abs(place / room - 0.5).max(axis=1) > 0.45)
            place = (place + speed[:, None] * np.c_[np.cos(heading), np.sin(heading)]).clip(0, room)
            centres.append(place + LENGTH)
            headings.append(heading.copy())
        self.centres, self._headings = np.array(centres), np.array(headings)
        cos, sin = np.cos(self._headings), np.sin(self._headings)
        sides = np.dstack([np.hypot(LENGTH * cos, BREADTH * sin), np.hypot(LENGTH * sin, BREADTH * cos)])
        self.boxes = np.dstack([self.centres - sides / 2, sides])
        self.background = texture(seed, *size[::-1]) // 6 + 150
        self._noise = rng.integers(0, 5, (size[1] + 16, size[0], 1), np.uint8)

    def __len__(self):
        return len(self.centres)

    def __getitem__(self, index):
        frame = self.background.copy()
        for centre, heading in zip(self.centres[index] - 0.5, self._headings[index], strict=True):
            body = centre.tolist(), (LENGTH, BREADTH), float(np.degrees(heading))
            cv2.ellipse(frame, body, (60, 70, 75), -1, cv2.LINE_AA)
        return frame + self._noise[index * 7 % 16 :][: len(frame)]
