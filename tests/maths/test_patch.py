import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from tracker import Box
from tracker.maths.features.frame import KINDS, FrameFormat
from tracker.maths.features.patch import Pose, sample

PICTURE = np.random.default_rng(2).integers(0, 256, (60, 80, 3), np.uint8)
WINDOWS = [(40.3, 30.1, 36.0, 20.0), (78.0, 58.0, 50.0, 40.0), (-90.0, 200.0, 9.0, 9.0)]


def sampled(picture, window, shape=(3, 24, 32)):
    patch = np.full(shape, np.nan, np.float32)
    sample(FrameFormat.of(picture, Box(0, 0, 9, 9)).read(picture), Pose(*window), patch, 0, shape[2])
    return patch


@pytest.mark.parametrize("window", WINDOWS)
def test_sampling_is_bilinear_and_repeats_the_border(window):
    x, y, w, h = window
    v, u = np.mgrid[:24, :32] + 0.5
    points = complex(x - 0.5, y - 0.5) + (u / 32 - 0.5) * w + 1j * (v / 24 - 0.5) * h
    planes = PICTURE.transpose(2, 0, 1) / 255
    expected = [map_coordinates(p, (points.imag, points.real), order=1, mode="nearest") for p in planes]
    np.testing.assert_allclose(sampled(PICTURE, window), expected, atol=1e-4)


def test_halving_averages_four_pixels():
    expected = PICTURE.reshape(30, 2, 40, 2, 3).mean(axis=(1, 3)).transpose(2, 0, 1) / 255
    np.testing.assert_allclose(sampled(PICTURE, (40.0, 30.0, 80.0, 60.0), (3, 30, 40)), expected, atol=1e-6)


@pytest.mark.parametrize("width", [100.0, 141.0, 190.0])
def test_strong_shrinking_keeps_positions_exact(width):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    expected = 127.8 + (np.arange(16) - 7.5) * width / 16
    patch = sampled(ramp, (128.3, 128.0, width, width), (1, 16, 16))
    np.testing.assert_allclose(patch[0, 5] * 255, expected, atol=1e-3)


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("picture", [PICTURE, PICTURE[..., 0].copy(), np.dstack([PICTURE, PICTURE[..., 0]])])
@pytest.mark.parametrize("planes", [1, 3])
def test_both_samplers_agree_to_the_bit(picture, window, planes):
    shape = planes, 24, 32
    assert np.array_equal(sampled(picture, window, shape), sampled(np.asfortranarray(picture), window, shape))


def test_a_window_can_fill_part_of_a_strip():
    strip = np.zeros((3, 24, 64), np.float32)
    sample(FrameFormat.of(PICTURE, Box(0, 0, 9, 9)).read(PICTURE), Pose(*WINDOWS[0]), strip, 32, 32)
    assert np.array_equal(strip[..., 32:], sampled(PICTURE, WINDOWS[0]))
    assert not strip[..., :32].any()


@pytest.mark.parametrize("angle", [0.4, -2.5])
def test_a_turned_window_is_bilinear_too(angle):
    v, u = np.mgrid[:24, :32] + 0.5
    points = complex(39.8, 29.6) + ((u / 32 - 0.5) * 36 + 1j * (v / 24 - 0.5) * 20) * np.exp(1j * angle)
    planes = PICTURE.transpose(2, 0, 1) / 255
    expected = [map_coordinates(p, (points.imag, points.real), order=1, mode="nearest") for p in planes]
    np.testing.assert_allclose(sampled(PICTURE, (*WINDOWS[0], angle)), expected, atol=1e-4)


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_type_of_value_is_read_in_place(kind):
    picture = (PICTURE // 2).astype(kind)[::-1, ::-1].copy()[::-1, ::-1]
    np.testing.assert_allclose(sampled(picture, WINDOWS[1]), sampled(PICTURE // 2, WINDOWS[1]), atol=1e-6)


def test_one_plane_is_luma():
    blue, green, red = sampled(PICTURE, WINDOWS[0])
    grey = sampled(PICTURE, WINDOWS[0], (1, 24, 32))[0]
    np.testing.assert_allclose(grey, 0.114 * blue + 0.587 * green + 0.299 * red, atol=1e-6)
