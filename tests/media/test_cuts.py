"""A cut is told from a pan, a flash and a fade."""

import numpy as np

from tests.engine.scenes import texture
from tracker.media.cuts import CutDetector

WIDE, OTHER = texture(2, 240, 640), texture(3, 240, 320)


def cuts(frames):
    detector = CutDetector()
    return [index for index, frame in enumerate(frames) if detector.is_cut(frame)]


def test_each_cut_is_found_even_round_a_short_shot():
    assert cuts([WIDE[:, :320]] * 4 + [OTHER] * 2 + [WIDE[:, :320]] * 4) == [4, 6]


def test_a_fade_or_a_flash_is_no_cut():
    assert cuts((OTHER * light).astype(np.uint8) for light in (0.5, 0.5, 1, 0.5, 0.4, 0.3)) == []


def test_a_pan_that_starts_at_full_speed_is_not_a_cut_on_every_frame():
    assert set(cuts(WIDE[:, 6 * i :][:, :320] for i in range(40))) <= {1, 2}
