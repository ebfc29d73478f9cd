"""Width, height and angle."""

import numpy as np
import pytest

from tests.engine.scenes import SCALING, START, error, follow, moved, render, started, zoomed
from tracker import Box


def stretched(box, across, down):
    x, y = box.center
    return Box(x - box.w * across / 2, y - box.h * down / 2, box.w * across, box.h * down)


UNFOLDING = [stretched(moved(START, i, 0), 1.012**i, 0.996**i) for i in range(45)]


@pytest.mark.parametrize("name", SCALING)
def test_width_and_height_are_followed_apart(name):
    assert follow(name, map(render, UNFOLDING))[-1].box[2:] == pytest.approx(UNFOLDING[-1][2:], rel=0.08)


@pytest.mark.parametrize("name", SCALING)
def test_without_aspect_the_first_shape_is_kept(name):
    boxes = [result.box for result in follow(name, map(render, UNFOLDING), aspect=False)]
    assert [box.w / box.h for box in boxes] == pytest.approx([START.w / START.h] * len(boxes))
    assert boxes[-1].w > START.w


@pytest.mark.parametrize("name", SCALING)
def test_a_quick_approach_is_followed(name):
    truth = [zoomed(moved(START, 2 * i, 0), 1.04**i) for i in range(25)]
    assert follow(name, map(render, truth))[-1].box.w == pytest.approx(truth[-1].w, rel=0.1)


@pytest.mark.parametrize("name", SCALING)
@pytest.mark.parametrize("step", [1.5, -4.0])
def test_the_angle_is_followed_through_a_full_turn(name, step):
    angles = step * np.arange(round(360 / abs(step)) + 1)
    truth = [moved(START, 0.4 * i, 0) for i in range(len(angles))]
    results = follow(
        name, (render(box, degrees=-a) for box, a in zip(truth, angles, strict=True)), rotation=True
    )
    assert [result.angle for result in results] == pytest.approx(angles[1:], abs=3)
    assert max(map(error, results, truth[1:])) < 3
    assert results[round(90 / abs(step)) - 1].box[2:] == pytest.approx((START.h, START.w), rel=0.1)


def test_without_rotation_the_angle_is_zero():
    assert {result.angle for result in follow("accurate", (render(START, degrees=i) for i in range(9)))} == {
        0
    }


@pytest.mark.parametrize("name", ["kcf", *SCALING])
def test_after_correct_to_another_shape_the_model_has_it_too(name):
    made, wide = started(name), stretched(START, 1.8, 0.7)
    made.correct(render(wide), wide)
    results = [made.update(render(moved(wide, 3 * i, 0))) for i in range(1, 15)]
    assert min(result.confidence for result in results) > 0.8
    assert results[-1].box == pytest.approx(moved(wide, 42, 0), abs=3)
