"""The small benchmarks run, on a few frames. Their times are for a quiet machine, not for a test."""

from itertools import cycle

import pytest

from benchmarks import speed

pytestmark = pytest.mark.slow


def table(measure, **options):
    header, *rows = measure(["fast"], **options)
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def clock(monkeypatch):
    """Each timed call runs, and is said to take the next of some times."""

    def give(*seconds):
        times = cycle(seconds)
        monkeypatch.setattr(speed, "_timed", lambda call, *arguments: (next(times), call(*arguments)))
        monkeypatch.setattr(speed, "_processor_time", lambda call: speed._timed(call)[0])

    return give


@pytest.mark.parametrize(
    ("measure", "options", "seconds", "expected"),
    [
        (speed.resolution, {"frames": 2}, (1, 3, 3, 1), {"4K over 480p": "3.00x"}),
        (speed.video, {"frames": 3, "repeats": 1}, (3, 4), {"Decoding (FPS)": "1", "Share": "75%"}),
        (
            speed.startup,
            {"frames": 1, "repeats": 1},
            (2, 3, 1, 5),
            {"Ratio": "1.50x", "Second init (frames)": "5.0"},
        ),
        (
            speed.lost,
            {"frames": 3, "targets": 4, "repeats": 1},
            (2, 2, 1, 5, 1),
            {"Ratio": "2.50x", "Lost": "4 of 4"},
        ),
        (
            speed.solving,
            {"frames": 3, "repeats": 1},
            (1, 2, 3, 4),
            {"Every 60 (x)": "2.00", "Last (x)": "4.00"},
        ),
    ],
)
def test_each_ratio_is_of_the_right_times(clock, measure, options, seconds, expected):
    clock(*seconds)
    assert expected.items() <= table(measure, **options)[-1].items()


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
