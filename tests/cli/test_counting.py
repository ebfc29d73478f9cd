"""Counting from the command, in one video and in a batch."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.cli.test_detections import detections, rows_of
from tests.cli.test_results import succeed
from tests.media.footage import decode, encode
from tests.runs.clips import frames, true_box, write_images
from tracker import Project

LINE = "--line", "gate=70,0,70,120"


@pytest.fixture(autouse=True)
def _square(folder):
    """The square crosses the line to the right, at about frame 35."""
    encode("square.mp4", frames(60))
    detections(steady=range(60))


def test_a_run_prints_writes_and_draws_its_counts(run):
    outputs = "--out", "counts:a.csv", "--out", "project:a.json", "--video", "a.mp4"
    said = succeed(run, "track", "square.mp4", "--find", "det.csv", *LINE, *outputs)
    assert "Across gate: 0 left and 1 right." in said
    assert Path("a.csv").read_text().splitlines() == [
        "source,line,label,direction,count,doubted",
        "square.mp4,gate,,left,0,0",
        "square.mp4,gate,,right,1,0",
    ]
    assert Project.load("a.json").counts()["count"].tolist() == [0, 1]
    tags = [picture[:12].astype(float) for picture in decode("a.mp4")[0]]
    assert (abs(tags[55] - tags[20]) > 100).sum() > 5 > (abs(tags[20] - tags[18]) > 100).sum()


def test_a_forward_run_counts_without_a_clock(run):
    write_images(Path("pictures"), 60)
    box = ",".join(map(str, true_box(0)))
    done = run("track", "pictures", "--box", box, *LINE, "--plot", "a.png")
    assert done.status == 0 and "Across gate: 0 left and 1 right." in done.lines


def test_a_batch_counts_into_one_table(run):
    shutil.copy("square.mp4", "other.mp4")
    succeed(
        run,
        "batch",
        "square.mp4",
        "other.mp4",
        "--find",
        "det.csv",
        *LINE,
        "--out",
        "counts:all.csv",
        "--jobs",
        1,
    )
    rows = [(row["source"], row["direction"]) for row in rows_of("all.csv") if int(row["count"])]
    assert rows == [("square.mp4", "right"), ("other.mp4", "right")]
    np.testing.assert_equal(Project.load("other.track.json").counts()["count"], [0, 1])


def test_counts_without_a_line_are_refused_before_any_work(run):
    done = run("track", "square.mp4", "--find", "det.csv", "--out", "counts:a.csv")
    assert done.status == 1 and "needs a line" in done.lines[0] and not Path("a.csv").exists()
