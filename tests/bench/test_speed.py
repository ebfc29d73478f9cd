"""The small benchmarks run, on a few frames. Their times are for a quiet machine, not for a test."""

import pytest

from tests.bench.clips import run_command
from tracker.bench.studies import speed


def table(measure, **options):
    header, *rows = measure(["fast"], **options)
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize(
    ("measure", "options", "column"),
    [
        (speed.resolution, {"frames": 3}, "4K over 480p"),
        (speed.video, {"frames": 3, "repeats": 1}, "Share"),
        (speed.startup, {"frames": 3, "repeats": 1}, "Ratio"),
    ],
)
def test_each_gives_a_ratio(measure, options, column):
    (row,) = table(measure, **options)
    assert float(row[column].rstrip("x%")) > 0


def test_solving_gives_a_ratio_for_each_size_and_way_of_marking():
    rows = table(speed.solving, frames=3, repeats=1)
    assert [row["Lines"] for row in rows] == ["480", "1080"]
    assert all(float(row[f"{marks} (x)"]) > 0 for row in rows for marks in ("Every 60", "First", "Last"))


def test_many_counts_the_targets_kept_on_one_thread_and_two():
    rows = table(speed.many, frames=3, targets=6)
    assert [(row["Threads"], row["Kept"]) for row in rows[:2]] == [("1", "6 of 6"), ("2", "6 of 6")]
    assert rows[1]["Same boxes"] == "yes"


def test_many_notices_when_two_threads_give_other_boxes(monkeypatch):
    class Racy(speed.tracker.MultiTracker):
        def __init__(self, spec, threads):
            super().__init__(spec, threads=threads)
            self.error = 1e-3 * threads

        def add(self, frame, box):
            return super().add(frame, box._replace(x=box.x + self.error))

    monkeypatch.setattr("tracker.MultiTracker", Racy)
    assert table(speed.many, frames=2, targets=6)[1]["Same boxes"] == "NO"


def test_endurance_sees_a_leak_and_a_drift(monkeypatch):
    class Leaky:
        def init(self, frame, box):
            self.box, self.frames = box, []

        def update(self, frame):
            self.frames.append(frame)
            return speed.tracker.Result(self.box._replace(x=self.box.x + len(self.frames) / 10), 1, True)

    monkeypatch.setattr("tracker.create", lambda spec: Leaky())
    (row,) = table(speed.endurance, frames=20)
    assert row["Centre (px)"] == "2.00"
    assert float(row["Allocated (KiB)"]) == pytest.approx(17 * 320 * 240 * 3 / 1024, rel=0.05)


def test_an_unknown_benchmark_is_refused_with_the_choices(capsys):
    assert run_command("speed", "nothing") == 2
    assert "resolution, endurance" in capsys.readouterr().err
