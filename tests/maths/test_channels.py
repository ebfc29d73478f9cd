import numpy as np
import pytest

from tests.maths import plain
from tracker import reference
from tracker.maths.features import colour, hog
from tracker.maths.features.channels import box_window, cosine_window
from tracker.maths.features.orientation import orientation_channels

SHAPES = [(1, 16, 16), (3, 128, 128), (1, 24, 168), (3, 44, 28)]


def random_patch(shape):
    return np.random.default_rng(1).random(shape, np.float32)


def compiled_fhog(patch):
    rows, columns = patch.shape[1] // 4, patch.shape[2] // 4
    out = np.full((31, rows * columns), np.nan, np.float32)
    hog.fhog(patch, out)
    return out.reshape(31, rows, columns)


@pytest.mark.parametrize("shape", SHAPES)
def test_fhog_equals_plain_numpy(shape):
    patch = random_patch(shape)
    np.testing.assert_allclose(np.dstack(compiled_fhog(patch)), reference.fhog(np.dstack(patch)), atol=1e-5)


@pytest.mark.parametrize("degrees", [0, 40, 100, 180, 260, 340])
def test_a_ramp_votes_for_its_own_orientation(degrees):
    y, x = np.mgrid[:32, :32] / 64
    ramp = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))
    cell = compiled_fhog(ramp[None].astype(np.float32))[:, 4, 4]
    assert list(np.flatnonzero(cell[:27])) == [degrees // 20, 18 + degrees // 20 % 9]


@pytest.mark.parametrize("shape", SHAPES)
def test_orientation_channels_equal_plain_numpy(shape):
    patch, out = random_patch(shape), np.full((9, shape[1] * shape[2] // 16), np.nan, np.float32)
    orientation_channels(patch, out)
    np.testing.assert_allclose(out, plain.orientation_channels(patch).reshape(9, -1), atol=1e-4)


def test_a_flat_patch_has_no_gradients():
    assert not compiled_fhog(np.full((3, 32, 32), 0.5, np.float32)).any()


@pytest.mark.parametrize("shape", SHAPES)
def test_colour_channels_equal_plain_numpy(shape):
    patch = random_patch((shape[0], shape[1] // 4, shape[2] // 4)).repeat(4, 1).repeat(4, 2)
    patch = 0.8 * patch + 0.2 * random_patch(shape)
    taper = cosine_window(shape[1] // 4, shape[2] // 4)
    out = np.full((5, taper.size), np.nan, np.float32)
    colour.colour_channels(patch, taper, out)
    np.testing.assert_allclose(out, plain.colour_channels(patch, taper), atol=1e-4)


def test_the_box_window_covers_the_area_of_the_box():
    assert box_window(32, 20, 8.3, 5.5).sum() == pytest.approx(8.3 * 5.5)
