"""Each recipe in the manual does its job."""

import json
import re
import threading
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from data.generate import FOLDER, SCENE
from tests.cli.test_measuring import columns, dots, walk
from tests.engine.scenes import BACKGROUND, START, error, moved, render, texture
from tests.engine.test_manual import ROOT, examples
from tests.media.footage import decode, encode
from tracker.base.box import Box, iou
from tracker.bench.datasets.load import load_dataset
from tracker.cli import main
from tracker.media.sources import open_source

MEASURE, LABEL, REDACT, LIVE, COMPARE = examples("docs/recipes.md")
ARENA, DETECTIONS, FACES, PAPER = re.findall(
    "```sh\n(.*?)```", (ROOT / "docs/recipes.md").read_text("utf-8"), re.DOTALL
)


def shell(commands):
    for command in commands.splitlines():
        words = [
            str(one)
            for word in command.split()[1:]
            for one in (sorted(Path().glob(word)) if "*" in word else [word])
        ]
        with pytest.raises(SystemExit, match="0"):
            main(words)


@pytest.fixture
def _clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "clip.mp4", SCENE, "-preset", "ultrafast")


def truth(number):
    return Box(*SCENE.boxes(number)[0])


@pytest.mark.usefixtures("_clip")
def test_measuring():
    exec(MEASURE, {})
    motion = np.genfromtxt("motion.csv", delimiter=",", names=True)
    assert motion["x"] == pytest.approx([truth(number).center[0] / 20 for number in range(80)], abs=0.15)
    assert Path("motion.png").exists()


@pytest.mark.usefixtures("_clip")
def test_labelling():
    exec(LABEL, {})
    train, val = (json.loads(Path(f"dataset/{part}.json").read_text()) for part in ("train", "val"))
    assert (len(train["images"]), len(val["images"])) == (13, 3)
    assert [category["name"] for category in val["categories"]] == ["balloon"]
    assert min(iou(Box(*row["bbox"]), truth(row["image_id"] - 1)) for row in val["annotations"]) > 0.7


@pytest.mark.usefixtures("_clip")
def test_redacting(capsys):
    exec(REDACT, {})
    assert capsys.readouterr().out == ""
    with open_source("hidden.mp4") as hidden:
        for number, (before, after) in enumerate(zip(SCENE, hidden, strict=True)):
            left, top, right, bottom = map(round, truth(number).xyxy)
            plain, blurred = (
                np.abs(np.diff(picture[top:bottom, left:right].astype(int), axis=1)).mean()
                for picture in (before, after.image)
            )
            assert blurred < plain / 3


def test_the_live_loop_matches_corrects_adds_and_retires():
    def boxes(number):
        stays, leaves, arrives = (moved(START, number + dx, dy) for dx, dy in [(-80, -70), (0, 0), (60, 80)])
        return [stays, *[leaves] * (number < 15), *[arrives] * (number >= 25)]

    def frames():
        for number in range(50):
            if number % 4 == 3:  # The detector is several frames late, however fast the machine is.
                may_answer.release()
                names["answer"].result()
            frame = BACKGROUND
            for box in boxes(number):
                frame = render(box, background=frame, sprite=texture(int(box.y), 48, 40))
            seen[frame.tobytes()] = boxes(number)
            yield frame
        may_answer.release()

    def detect(frame):
        assert may_answer.acquire(timeout=60)
        return seen[frame.tobytes()]

    seen, may_answer = {}, threading.Semaphore(0)
    names = {"frames": frames(), "detect": detect}
    exec(LIVE, names)
    assert list(names["results"]) == [1, 3]
    assert max(map(error, names["results"].values(), boxes(49))) < 2


def test_comparing(monkeypatch):
    monkeypatch.chdir(FOLDER.parents[1])
    monkeypatch.setattr(np, "gradient", gradient := Mock(wraps=np.gradient))
    exec(COMPARE, names := {})
    table = names["table"]
    assert table["tracker"].tolist() == ["kcf", "mine"]
    assert table["precision"].min() > 0.8
    assert gradient.call_count >= len(SCENE)


def test_the_arena(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = {"first.mp4": walk(120), "second.mp4": walk(120, seed=1)}
    for name, path in paths.items():
        encode(name, dots(path), fps=30)
    shell(ARENA)
    table, lengths = columns("all.csv"), [np.hypot(*np.diff(path.T)).sum() / 5 for path in paths.values()]
    assert table["source"].tolist() == list(paths) and "seconds_in_centre" in table
    assert table["distance"].astype(float) == pytest.approx(lengths, rel=0.02)


@pytest.mark.usefixtures("_clip")
def test_linking_detections():
    rows = (f"{number + 1},-1,{','.join(map(str, truth(number)))},0.9\n" for number in range(0, 80, 5))
    Path("det.txt").write_text("".join(rows))
    shell(DETECTIONS)
    tracks = np.loadtxt("tracks.txt", delimiter=",")
    assert tracks[:, 1].tolist() == [1] * 80
    assert min(iou(Box(*row[2:6]), truth(number)) for number, row in enumerate(tracks)) > 0.7


def test_hiding_every_face(tmp_path, monkeypatch, otb, weights):
    monkeypatch.chdir(tmp_path)
    (david,) = load_dataset(otb / "David").sequences
    encode("clip.mp4", frames := list(david.frames(range(150, 160))))
    shell(FACES)
    for *pictures, (x, y, w, h) in zip(
        frames, decode("hidden.mp4")[0], david.boxes[150:160].astype(int), strict=True
    ):
        plain, blurred = (
            abs(np.diff(one[y : y + h, x : x + w].astype(int), 2, axis=0)).mean() for one in pictures
        )
        assert blurred < plain / 3


def test_the_paper(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data").symlink_to(FOLDER.parent)
    shell(PAPER)
    rows = re.findall(r"^(\w+) &", Path("paper/results.tex").read_text("utf-8"), re.MULTILINE)
    assert sorted(rows) == ["KCF", "Ours", "Tracker"]
    assert Path("paper/success.pdf").read_bytes().startswith(b"%PDF")
