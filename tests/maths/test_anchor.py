"""The anchor's views against SciPy, and known moves of a picture found again."""

import math

import cv2
import numpy as np
import pytest
from scipy.ndimage import convolve, map_coordinates

from tests.engine.scenes import BACKGROUND, START, moved, render, texture, zoomed
from tracker.maths.features.frame import FrameFormat
from tracker.maths.features.patch import Pose, sample
from tracker.maths.filters import anchor
from tracker.maths.filters.panning import empty_pan, follow_pan

GIVEN = Pose.of(START)
SIZE = math.sqrt(START.w * START.h)


def read(frame):
    return FrameFormat.of(frame, START).read(frame)


def dropped(frame):
    kept = anchor.empty_anchor()
    anchor.drop_anchor(read(frame), GIVEN, kept)
    return kept


def test_a_view_is_a_weighted_bilinear_sample_of_length_one():
    scene = np.random.default_rng(0).random((anchor.SCENE, anchor.SCENE), np.float32)
    area, pose = Pose(50.0, 60.0, 112.0, 112.0), Pose(53.0, 58.0, 40.0, 30.0, 0.7)
    anchor.view(scene.ravel(), area, pose, seen := np.empty(anchor.POINTS, np.float32))
    points = 3 - 2j + (40 * anchor.ACROSS + 30j * anchor.DOWN) * np.exp(0.7j)
    plain = map_coordinates(scene, np.array([points.imag, points.real]) / 2 + 27.5, order=1)
    plain = (plain - np.average(plain, weights=anchor.WEIGHTS**2)) * anchor.WEIGHTS
    np.testing.assert_allclose(seen, plain / np.linalg.norm(plain), atol=1e-3)


def test_the_scenes_are_the_blurred_tint_and_the_blurred_odds():
    picture, kept, side = read(render(START)), dropped(render(START)), anchor.SCENE
    area = anchor.cut_scenes(picture, GIVEN, kept, scenes := np.empty((2, side * side), np.float32))
    sample(picture, area, patch := np.empty((3, side, side), np.float32), 0, side)
    bins = np.ravel_multi_index(np.minimum(patch * 12, 11).astype(int), (12, 12, 12))
    plains = np.tensordot(kept.tint, patch, 1), kept.colours.odds[bins]
    for scene, plain in zip(scenes.reshape(2, side, side), plains, strict=True):
        blurred = convolve(plain, np.outer([1, 2, 1], [1, 2, 1]) / 16)
        np.testing.assert_allclose(scene[1:-1, 1:-1], blurred[1:-1, 1:-1], atol=1e-5)


@pytest.mark.parametrize("degrees", [0, 25, 100, 215])
@pytest.mark.parametrize("zoom", [0.9, 1.1])
def test_a_moved_zoomed_and_turned_picture_is_found(degrees, zoom):
    floor, sprite = np.full_like(BACKGROUND, 120), cv2.GaussianBlur(texture(1, 48, 40), (0, 0), 1.5)
    kept, truth = dropped(render(START, background=floor, sprite=sprite)), zoomed(moved(START, 2, -2), zoom)
    frame = render(truth, background=floor, sprite=sprite, degrees=-degrees)
    fit, correlation, *_ = anchor.recognise(read(frame), GIVEN, kept, SIZE, 0.9)
    assert correlation > 0.95
    assert fit[:4] == pytest.approx(Pose.of(truth)[:4], abs=1.5)
    assert math.degrees(fit.angle) == pytest.approx(degrees, abs=3)


@pytest.mark.parametrize("frame", [BACKGROUND, BACKGROUND * 0, render(START, sprite=texture(5, 48, 40))])
def test_another_picture_is_not_recognised(frame):
    kept = dropped(render(START))
    assert anchor.recognise(read(frame), GIVEN, kept, SIZE, 0.9).correlation < 0.8
    assert anchor.correlation_in_place(read(frame), kept) < 0.5
    assert anchor.correlation_in_place(read(render(START)), kept) > 0.98


@pytest.mark.parametrize("step", [(0, 0), (2, -1), (-19, 11)])
def test_a_pan_is_measured(step):
    scene, pan = cv2.resize(texture(3, 300, 400), None, fx=3, fy=3), empty_pan()
    for number in range(11):
        x, y = 400 - step[0] * number, 300 - step[1] * number
        shift = follow_pan(read(scene[y : y + 240, x : x + 320]), pan, number == 0)
    assert shift == pytest.approx(np.multiply(step, 10), rel=0.1, abs=2)


def test_a_blank_box_has_no_contrast_and_no_spread():
    frame, kept = render(START), anchor.empty_anchor()
    contrast, spread = anchor.drop_anchor(read(frame), GIVEN, kept)
    shading = cv2.GaussianBlur(frame / 255 @ kept.tint, (0, 0), 1.1)
    assert contrast > 0.2
    assert spread == pytest.approx(shading[90:138, 100:140].std(), rel=0.1)
    blank = anchor.recognise(read(frame * 0 + 60), GIVEN, kept, SIZE, 0.9)
    assert (blank.contrast, blank.spread) == pytest.approx((0, 0), abs=1e-4)
