import pytest
from click.testing import CliRunner

from benchmarks import ablate, clips, drift
from tests.bench.clips import square_boxes, write_otb
from tracker import Box, Result


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "CACHE", tmp_path / "decoded")
    return write_otb(tmp_path / "Square", 10)


class Shrinking:
    """Knows the way there and back, but loses a little of its size on each frame."""

    def init(self, frame, box):
        self.frames = 0

    def update(self, frame):
        self.frames += 1
        x, y, w, h = square_boxes(10)[9 - abs(9 - self.frames % 18)]
        return Result(Box(x, y, w * 0.999**self.frames, h * 0.999**self.frames), 1.0, True)


def test_a_slow_loss_of_size_shows_in_the_last_lap(folder):
    ((first, last),) = drift.to_and_fro(clips.load_clips([folder]), Shrinking)
    assert first == pytest.approx(20 / 21)
    assert last == pytest.approx(12 / 21)


def test_the_study_and_the_ablation_print_the_same_last_lap(folder):
    study = CliRunner().invoke(drift.main, [str(folder), "--tracker", "kcf"]).output
    ablation = CliRunner().invoke(ablate.main, [str(folder), "--tracker", "kcf", "--change", "near=1"]).output
    assert f"last lap {study.split()[4]}  kcf" in ablation
