"""`tracker.reference` as a student meets it, and its lesson. Other tests hold the compiled path to it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import tracker
from data.generate import FOLDER
from tests.bench.clips import read_summary, run_command
from tests.engine.scenes import START, WALK, WALK_FRAMES, error, follow
from tracker import reference

ROOT = Path(__file__).parents[1]
FRAME = WALK_FRAMES[0]
KERNELS = {
    "linear": lambda x, z: np.sum(x * z) / x.size,
    "polynomial": lambda x, z: (np.sum(x * z) / x.size + 1) ** 9,
    "gaussian": lambda x, z: np.exp(-np.sum((x - z) ** 2) / (0.5**2 * x.size)),
}


def test_it_tracks_without_numba():
    program = """
import sys, numpy, tracker
frame = numpy.random.default_rng(0).random((60, 60))
plain = tracker.reference.Tracker()
plain.init(frame, (20, 20, 16, 16))
result = plain.update(numpy.roll(frame, 4, axis=1))
print(result.box.x, {"numba", "scipy", "pyfftw", "cv2"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True) == "24.0 set()\n"


def test_the_primal_solution_is_least_squares_and_the_other_forms_equal_it():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(7, 4)), rng.normal(size=7)
    w = np.linalg.lstsq(np.vstack([X, 0.3**0.5 * np.eye(4)]), np.r_[y, np.zeros(4)])[0]
    np.testing.assert_allclose(reference.ridge_primal(X, y, 0.3), w)
    np.testing.assert_allclose(X.T @ reference.ridge_dual(X, y, 0.3), w)
    np.testing.assert_allclose(X.T @ reference.ridge_kernel(X @ X.T, y, 0.3), w)


@pytest.mark.parametrize("shape", [(5, 6), (4, 7, 3)])
@pytest.mark.parametrize("name", KERNELS)
def test_the_fft_gives_the_dense_solution(name, shape):
    kernel, correlation = getattr(reference, f"{name}_kernel"), getattr(reference, f"{name}_correlation")
    x, z = np.random.default_rng(1).normal(0, 0.3, (2, *shape))
    X, Z, y = reference.cyclic_shifts(x), reference.cyclic_shifts(z), reference.label(*shape[:2], 1.0)
    assert correlation(x, z)[1, 2] == pytest.approx(KERNELS[name](x, np.roll(z, (-1, -2), (0, 1))))
    dense, alpha = (
        reference.ridge_kernel(kernel(X, X), y.ravel(), 0.01),
        reference.train(x, y, correlation, 0.01),
    )
    np.testing.assert_allclose(alpha.ravel(), dense, atol=1e-9)
    np.testing.assert_allclose(
        reference.detect(alpha, x, z, correlation).ravel(), kernel(Z, X) @ dense, atol=1e-9
    )


def test_a_patch_of_bytes_does_not_overflow():
    patch = FRAME[:6, :6]
    for function in (
        reference.fhog,
        reference.cyclic_shifts,
        lambda x: reference.gaussian_correlation(x, x, 99),
    ):
        np.testing.assert_array_equal(function(patch), function(patch.astype(float)), strict=True)


def test_its_functions_plug_into_the_compiled_tracker():
    results = follow("kcf", WALK_FRAMES, features=reference.fhog, kernel=reference.gaussian_correlation)
    assert error(results[-1], WALK[-1]) < 3


def test_a_result_has_the_motion_and_a_confidence_that_falls_without_the_target():
    plain = reference.Tracker()
    plain.init(FRAME, START)
    result = plain.update(np.roll(FRAME, (-4, 8), (0, 1)))
    assert (result.velocity, result.expected) == ((8, -4), result.box.center)
    assert result.confidence > 0.7 > 0.3 > plain.update(FRAME[::-1]).confidence


def test_both_benchmarks_score_it_as_the_papers_kcf(tmp_path):
    table = tracker.benchmark(FOLDER, [reference.Tracker(), "kcf:paper=true"])
    assert (
        run_command("bench", FOLDER, "--tracker", "plain=tracker.reference:Tracker", "--out", tmp_path) == 0
    )
    assert table["auc"][0] == table["auc"][1] == read_summary(tmp_path)["trackers"]["plain"]["auc"] > 0.5


@pytest.mark.parametrize(
    ("options", "first", "box", "second", "cause"),
    [
        ({}, None, START, FRAME, "did reading it fail"),
        ({}, FRAME, START, None, "did reading it fail"),
        ({}, FRAME.transpose(2, 0, 1), START, FRAME, "channels last"),
        ({}, FRAME, START, FRAME[:100], "size changed"),
        ({}, FRAME, (1, 2, 3), FRAME, "4 numbers"),
        ({}, FRAME, (1, 2, 0, 4), FRAME, "is empty"),
        ({}, FRAME, (900, 2, 30, 40), FRAME, "wholly outside"),
        ({}, FRAME, (0, 0, 1e5, 1e5), FRAME, "past 4096"),
        ({"kernel": "linear"}, FRAME, START, FRAME, "kernel must be a function"),
        ({"kernel": lambda x, z: 1.0}, FRAME, START, FRAME, "one finite number for each shift"),
        ({"padding": -1}, FRAME, START, FRAME, "padding must be a number from 0"),
        ({"cell": 2.5}, FRAME, START, FRAME, "cell must be a whole number"),
        ({"features": lambda grey: grey}, FRAME, START, FRAME, "with cell=4"),
    ],
)
def test_bad_input_names_its_cause(options, first, box, second, cause):
    with pytest.raises(tracker.TrackerError, match=cause):
        plain = reference.Tracker(**options)
        plain.init(first, box)
        plain.update(second)


def test_calls_in_the_wrong_order_or_of_the_wrong_shapes_are_refused():
    x = np.ones((4, 6))
    with pytest.raises(tracker.TrackerError, match="before init"):
        reference.Tracker().update(FRAME)
    with pytest.raises(tracker.TrackerError, match="one shape"):
        reference.linear_correlation(x, np.ones((4, 6, 3)))
    with pytest.raises(tracker.TrackerError, match="for each shift"):
        reference.train(x, x[:1])


def test_the_lesson_runs_and_shows_what_it_says(tmp_path, monkeypatch):
    shutil.copytree(FOLDER, tmp_path / "data" / FOLDER.name)
    monkeypatch.chdir(tmp_path)
    lesson = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/maths.md").read_text("utf-8"), re.DOTALL):
        exec(block, lesson)
    assert reference.peak(lesson["response"]).tolist() == [5, -9]
    assert lesson["table"]["auc"].min() > 0.5
    # Fonts differ between machines, so the page's picture is compared with the new one coarsely.
    drawn, shown = (
        cv2.resize(cv2.imread(str(folder / "maths.png")), (32, 8), interpolation=cv2.INTER_AREA).ravel()
        for folder in (tmp_path, ROOT / "docs")
    )
    assert np.corrcoef(drawn, shown)[0, 1] > 0.98
