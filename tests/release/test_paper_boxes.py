"""The papers' trackers are never retuned."""

import numpy as np
import pytest

import tracker


@pytest.mark.parametrize("preset", ["csk", "dcf", "kcf"])
def test_paper_mode_gives_the_boxes_of_the_release(preset, written, balloon):
    then = np.loadtxt(written / f"paper-{preset}.txt", delimiter=",")
    now = [step.box for step in tracker.track(balloon, then[0], tracker=preset, paper=True)]
    np.testing.assert_allclose(now, then, rtol=0, atol=1e-3)
