import dataclasses
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import shift

import tracker
from tests.engine.scenes import (
    PRESETS,
    SCALING,
    START,
    WALK,
    WALK_FRAMES,
    boxes,
    error,
    follow,
    moved,
    render,
    started,
    zoomed,
)


@pytest.mark.parametrize("name", PRESETS)
def test_it_follows_a_moving_target(name):
    results = follow(name, WALK_FRAMES)
    assert all(result.found and 0.6 < result.confidence <= 1 for result in results)
    assert max(map(error, results, WALK[1:])) < 2.5


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("offset", [(0.5, 0.0), (-1.3, 0.7), (2.25, -3.6)])
def test_a_known_shift_is_recovered_to_a_fraction_of_a_pixel(name, offset):
    first = WALK_FRAMES[0]
    (result,) = follow(name, [first, shift(first, (offset[1], offset[0], 0), mode="nearest")])
    assert error(result, moved(START, *offset)) < 0.5


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("grey", [False, True])
def test_identical_frames_give_the_same_box_and_top_confidence(name, grey):
    results = follow(name, [WALK_FRAMES[0][..., 1] if grey else WALK_FRAMES[0]] * 40)
    np.testing.assert_allclose(boxes(results), [START] * 39, atol=0.01)
    assert min(result.confidence for result in results) > 0.99


@pytest.mark.parametrize("name", PRESETS)
def test_a_still_target_in_noise_does_not_drift(name):
    rng = np.random.default_rng(0)
    noisy = [
        (WALK_FRAMES[0] + rng.normal(0, 6, (240, 320, 3))).clip(0, 255).astype(np.uint8) for _ in range(20)
    ]
    results = follow(name, (noisy[i] for i in rng.integers(20, size=1500)))
    assert abs(boxes(results) - START).max() < 1


@pytest.mark.parametrize("name", PRESETS)
def test_a_very_slow_target_is_not_left_behind(name):
    truth = [moved(START, 0.03 * i, 0) for i in range(300)]
    assert error(follow(name, map(render, truth))[-1], truth[-1]) < 1.5


@pytest.mark.parametrize("name", SCALING)
@pytest.mark.parametrize("rate", [0.99, 1.0, 1.01])
def test_the_box_follows_a_zoom_either_way(name, rate):
    truth = [zoomed(moved(START, i, 0), rate**i) for i in range(50)]
    assert follow(name, map(render, truth))[-1].box.w == pytest.approx(truth[-1].w, rel=0.06)


@pytest.mark.parametrize("name", ["csk", "kcf", "accurate:scale=false"])
def test_the_size_is_fixed_without_scale(name):
    results = follow(name, (render(zoomed(START, 1.01**i)) for i in range(15)))
    assert {result.box[2:] for result in results} == {START[2:]}


@pytest.mark.parametrize("name", SCALING)
def test_a_slowly_turning_target_is_kept(name):
    truth = [moved(START, i, 0) for i in range(60)]
    results = follow(name, (render(box, degrees=0.75 * i) for i, box in enumerate(truth)))
    assert results[-1].found
    assert error(results[-1], truth[-1]) < 8


@pytest.mark.parametrize("name", SCALING)
@pytest.mark.parametrize(
    "box", [zoomed(START, 0.8), zoomed(START, 1.2), moved(START, 4, -5), moved(START, -4, 5)]
)
def test_a_slightly_different_first_box_gives_the_same_motion(name, box):
    last = follow(name, WALK_FRAMES, box)[-1]
    assert error(last, moved(box, WALK[-1].x - START.x, WALK[-1].y - START.y)) < 3


@pytest.mark.parametrize("name", PRESETS)
def test_the_scipy_back_end_agrees(name):
    scipy, fftw = (boxes(follow(name, WALK_FRAMES, backend=backend)) for backend in ("scipy", "pyfftw"))
    np.testing.assert_allclose(scipy[0], fftw[0], atol=1e-3)
    np.testing.assert_allclose(scipy, fftw, atol=0.2)


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("cell", [1, 2, 4])
def test_a_users_features_work(name, cell):
    def features(patch):
        assert patch.dtype == np.float32
        assert patch.shape[2] == 3
        side = len(patch) // cell
        return patch.reshape(side, cell, side, cell, 3).mean(axis=(1, 3)) - patch.mean()

    assert error(follow(name, WALK_FRAMES, features=features)[-1], WALK[-1]) < 4


def test_scipy_stands_in_where_pyfftw_is_not_installed(monkeypatch):
    expected = follow("kcf", WALK_FRAMES, backend="scipy")
    monkeypatch.setitem(sys.modules, "pyfftw", None)
    assert follow("kcf", WALK_FRAMES) == expected


def test_the_scipy_back_end_does_not_load_fftw():
    script = """
import sys, numpy, tracker
tracker.create("kcf:backend=scipy").init(numpy.eye(50, dtype="u1"), (9, 9, 20, 20))
sys.exit("pyfftw" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2]).returncode == 0


def test_a_users_kernel_equals_the_built_in_one():
    def linear(x, z):
        spectra = np.fft.fft2(x, axes=(0, 1)).conj() * np.fft.fft2(z, axes=(0, 1))
        return np.fft.ifft2(spectra.sum(axis=2)).real / x.size

    np.testing.assert_allclose(
        boxes(follow("kcf", WALK_FRAMES, kernel=linear)), boxes(follow("dcf", WALK_FRAMES)), atol=0.05
    )


@pytest.mark.parametrize(("kind", "name"), [(tracker.CSKTracker, "csk"), (tracker.KCFTracker, "kcf")])
def test_the_classes_are_the_presets(kind, name):
    made = kind(padding=1.2)
    made.init(WALK_FRAMES[0], START)
    assert [made.update(frame) for frame in WALK_FRAMES[1:]] == follow(name, WALK_FRAMES, padding=1.2)


@pytest.mark.parametrize("name", PRESETS)
def test_inspect_shows_copies_of_the_inside(name):
    made = started(name)
    made.update(render(moved(START, 12, 0)))
    inside = made.inspect()
    rows, columns = inside.response.shape
    assert inside.template.shape[:2] == (rows, columns)
    assert 0 <= inside.patch.min() < inside.patch.max() <= 1
    row, column = np.unravel_index(inside.response.argmax(), (rows, columns))
    assert row == rows // 2
    assert column > columns // 2
    inside.patch[:] = inside.response[:] = 0
    assert made.inspect().patch.any()
    assert made.inspect().response.any()


def test_a_result_is_frozen_and_plain():
    (result,) = follow("accurate", WALK_FRAMES[:2])
    assert [type(value) for value in (*result.box, result.confidence, result.found)] == [float] * 5 + [bool]
    assert tracker.Box.from_xyxy(*result.box.xyxy) == pytest.approx(result.box)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.found = False


@pytest.mark.parametrize("paper", [False, True])
def test_a_papers_usual_ablations_are_options(paper):
    def made(**options):
        subject = started("kcf", paper=paper, **options)
        assert error([subject.update(frame) for frame in WALK_FRAMES[1:]][-1], WALK[-1]) < 8
        return subject.inspect().response

    plain = made()
    assert np.array_equal(made(kernel_sigma=0.5, label_sigma=0.1, cell=4), plain)
    assert not any(
        np.allclose(made(**option), plain) for option in ({"kernel_sigma": 0.2}, {"label_sigma": 0.2})
    )
    assert (len(made(cell=2)), len(made(cell=8))) == (2 * len(plain), len(plain) // 2)
