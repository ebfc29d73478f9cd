"""Whole measuring jobs on compressed video, with the tracker in the loop."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

import tracker
from tests.cli.test_results import succeed
from tests.engine.scenes import BACKGROUND, START, moved, render, texture
from tests.media.footage import encode
from tests.results.throw import film
from tracker.results.drawing.plot import Plot

FLOOR = texture(2, 240, 320) // 8 + 160


def dots(path, radius=8):
    for x, y in path:
        yield cv2.circle(
            FLOOR.copy(),
            (round(16 * x - 8), round(16 * y - 8)),
            16 * radius,
            (40, 40, 150),
            -1,
            cv2.LINE_AA,
            4,
        )


def columns(path):
    rows = list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def walk(frames, seed=0):
    time, (a, b) = np.arange(frames) / 30, np.random.default_rng(seed).uniform(0.8, 1.2, 2)
    time = time - np.sin(time)  # It comes to rest now and then.
    return np.c_[160 + 110 * np.sin(0.7 * a * time - 1.4), 120 + 80 * np.sin(1.1 * b * time)]


@pytest.mark.parametrize("period", [10, 30, 100])
def test_tape_on_a_wheel(run, period):
    rate, frames = 2 * np.pi / period, []
    tape = cv2.fillConvexPoly(
        np.zeros((240, 320), np.uint8), np.int32([(210, 113), (230, 113), (230, 127), (210, 127)]), 255
    )
    wheel = cv2.circle(FLOOR.copy(), (160, 120), 80, (70, 70, 70), -1, cv2.LINE_AA)
    for index in range(130):
        cover = (
            cv2.warpAffine(
                tape, cv2.getRotationMatrix2D((160, 120), np.degrees(rate * index), 1), (320, 240)
            )[..., None]
            / 255
        )
        frames.append((wheel * (1 - cover) + cover * (40, 220, 240)).astype(np.uint8))
    encode("wheel.mp4", frames, "-crf", 23, fps=30)
    succeed(run, "track", "wheel.mp4", "--box", "210,113,21,15", "--both-ways", "--out", "motion:a.csv")
    speed, ax, ay = (
        np.char.add("0", np.char.lstrip(columns("a.csv")[name], "-")).astype(float)
        for name in ("speed", "ax", "ay")
    )
    shares = (
        np.mean(abs(speed / (60 * rate * 30) - 1) < 0.03),
        np.mean(abs(np.hypot(ax, ay) / (60 * (rate * 30) ** 2) - 1) < 0.1),
    )
    print(
        f"{period} frames a turn: speed within 3% in {shares[0]:.0%} of frames, acceleration within 10% in "
        f"{shares[1]:.0%}"
    )
    assert min(shares) >= 0.95


def test_a_still_object_walks_under_a_pixel_in_1000_frames(run):
    noise, still = (
        np.random.default_rng(0).integers(0, 9, (13, 120, 160, 1), np.uint8),
        render(START)[60:180, 40:200] // 10 * 9,
    )
    project = tracker.Project(
        encode("still.mp4", (still + noise[i % 13] for i in range(1000)), "-crf", 23), "fast"
    )
    project.mark(0, moved(START, -40, -60))
    assert project.summary()["distance"][0] < 1


def test_a_mark_that_the_edge_cuts_does_not_change_the_speed(run):
    truth = [moved(START, 4 * index, 0) for index in range(51)]  # The last is half outside.
    project = tracker.Project([render(box, background=BACKGROUND) for box in truth], fps=30)
    project.mark(50, truth[50]._replace(w=20), id=project.mark(0, truth[0]))
    project.export("motion:a.csv")
    np.testing.assert_allclose(columns("a.csv")["speed"].astype(float)[:45], 120, rtol=0.015)


def test_time_in_zones_and_distance_agree_with_a_walk(run):
    path = walk(450)
    encode("walk.mp4", dots(path), "-crf", 23, fps=30)
    zones = "--zone", "centre=110,80,210,160", "--zone", "far corner=320,0,320,240,180,240"
    said = succeed(
        run,
        "track",
        "walk.mp4",
        "--find",
        "motion:1",
        *zones,
        "--ruler",
        "0,0,100,0,50µm",
        "--out",
        "summary:a.csv",
        "--plot",
        "a.png",
    )
    table, (x, y) = columns("a.csv"), path.T
    assert ",".join(table).startswith(
        "source,id,label,frames,seconds,doubted,distance,mean_speed,top_speed,unit,"
    )
    assert (
        Path("a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
        and table["unit"] == "µm"
        and "µm in 15 s" in said
    )
    steps = np.hypot(*np.diff(path, axis=0).T) / 2
    expected = {"distance": steps.sum(), "mean_speed": steps.mean() * 30, "top_speed": steps.max() * 30}
    for name, inside in (
        ("centre", (abs(x - 160) < 50) & (abs(y - 120) < 40)),
        ("far corner", y > (320 - x) * 240 / 140),
    ):
        expected |= {
            f"seconds_in_{name}": inside.sum() / 30,
            f"entries_to_{name}": (np.diff(inside * 1) > 0).sum(),
        }
    assert {name: float(table[name][0]) for name in expected} == pytest.approx(expected, rel=0.02)
    assert min(expected.values()) > 0


def test_the_plot_suits_the_recording(run, monkeypatch):
    figures, figure = [], Plot.figure
    monkeypatch.setattr(Plot, "figure", lambda self: figures.append(figure(self)) or figures[-1])
    throw = (
        "track",
        film("throw.mp4"),
        "--box",
        "44,384,32,32",
        "--ruler",
        "100,440,300,440,1m",
        "--plot",
        "a.png",
    )
    succeed(run, *throw)
    succeed(run, *throw, "--zone", "top=0,0,640,240")
    thrown, walked = ({axes.get_label(): axes for axes in one.axes} for one in figures)
    value, error = map(float, thrown["ay"].get_legend().get_texts()[0].get_text().split()[1:4:2])
    assert value == pytest.approx(-9.81, rel=0.01) and 0 < error < 0.05
    assert "heat" in walked and "ay" not in walked and walked["heat"].texts[0].get_text() == "top"


def test_a_batch_of_videos_gives_one_table_goes_on_past_a_broken_one_and_resumes(run, monkeypatch):
    paths = {name: walk(90, seed) for seed, name in enumerate(["a.mp4", "=c.mp4"])}
    for name, path in paths.items():
        encode(name, dots(path), fps=30)
    Path("b.mp4").write_bytes(Path("a.mp4").read_bytes()[:900])
    model = tracker.Project("a.mp4", "fast")
    model.calibrate(ruler="0,0,100,0,50µm", zones=["left=0,0,100,240"])
    model.save("first.track.json")
    command = (
        "batch",
        "a.mp4",
        "b.mp4",
        "=c.mp4",
        "--find",
        "motion:1",
        "--like",
        "first.track.json",
        "--out",
        "summary:all.csv",
    )
    done, table = run(*command), columns("all.csv")
    assert done.status == 1 and any(line.startswith("b.mp4: Failed") for line in done.lines)
    assert table["source"].tolist() == ["a.mp4", "'=c.mp4"] and set(table["unit"]) == {"µm"}
    truth = [np.hypot(*np.diff(path, axis=0).T).sum() / 2 for path in paths.values()]
    np.testing.assert_allclose(table["distance"].astype(float), truth, rtol=0.02)
    saved = tracker.Project.load("a.track.json")
    assert saved.tracker == "fast" and saved.summary()["seconds_in_left"] == pytest.approx(
        float(table["seconds_in_left"][0])
    )
    saved.rename(1, "checked")
    saved.save("a.track.json")
    monkeypatch.delattr("tracker.runs.finding.animals.follow_animals")
    run(*command)
    assert columns("all.csv")["label"].tolist() == ["checked", ""]


@pytest.mark.parametrize(
    ("zone", "cause"),
    [
        ("1,2,3,4", "a zone is"),
        ("a=1,2,3", "a zone is"),
        ("a=1,2,1,9", "no area"),
        ("=a=1,2,3,4", "a zone is"),
        ("a;b=1,2,3,4", "name"),
    ],
)
def test_a_bad_zone_is_refused(zone, cause):
    with pytest.raises(tracker.TrackerError, match=cause):
        tracker.Project([FLOOR] * 2).calibrate(zones=[zone])
