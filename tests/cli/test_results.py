"""The pages on measuring and on effects: their examples work, and their figures hold."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from data.generate import FOLDER, SCENE
from tests.media.footage import box_text, decode, encode, scene
from tests.media.test_writing import beep, hear
from tests.results import throw
from tracker.media.sources import open_source
from tracker.results.formats.marks import BOXES_HEADER

BOTH_KINDS = pytest.mark.parametrize("kind", [[], ["--both-ways"]], ids=["forward", "both ways"])


def examples(page):
    text = (FOLDER.parents[1] / f"docs/{page}.md").read_text("utf-8")
    return [shlex.split(command)[2:] for command in re.findall("```sh\n(.*?)```", text, re.DOTALL)]


def succeed(run, *arguments):
    done = run(*arguments)
    assert done.status == 0, done.lines
    return "\n".join(done.lines)


def table(path):
    return np.genfromtxt(path, delimiter=",", names=True)


@BOTH_KINDS
@pytest.mark.parametrize("steps", [throw.STEADY, throw.VARIABLE], ids=["steady", "variable"])
def test_a_filmed_throw_gives_g(run, steps, kind):
    throw.film("throw.mp4", steps)
    succeed(run, *examples("measuring")[0], *kind)
    motion = table("throw.csv")
    print(f"ay: {np.median(motion['ay']):.3f}")
    assert len(motion) == 28 and Path("throw.png").exists()
    assert np.median(motion["ay"]) == pytest.approx(-throw.G, rel=0.01)
    assert np.median(motion["vx"]) == pytest.approx(2.8, rel=0.01)


def test_the_example_of_a_plane_starts_at_its_origin(run):
    throw.film("throw.mp4")
    succeed(run, *examples("measuring")[1])
    assert tuple(table("floor.csv")[["x", "y"]][0]) == pytest.approx((0, 0), abs=0.01)


def test_the_examples_of_effects_write_what_they_say(run):
    encode("clip.mp4", (SCENE.frame(index) for index in range(15)), "-preset", "ultrafast")
    for command in examples("effects"):
        succeed(run, *command)
    assert np.shape(decode("hidden.mp4")[0]) == (15, *SCENE.frame(0).shape)
    assert np.shape(decode("close.mp4")[0]) == (15, 200, 160, 3)
    assert "0~=73 98 44 59 0;" in Path("tracks.mlt").read_text()


@BOTH_KINDS
@pytest.mark.parametrize(
    ("effect", "warning"), [("fill", "covered widely but may show"), ("follow:64x64", "no target to follow")]
)
def test_an_effect_keeps_every_frame_and_the_sound_and_names_the_frames_that_it_missed(
    run, effect, warning, kind
):
    frames = [np.full_like(frame, 128) if index >= 25 else frame for index, frame in enumerate(scene())]
    encode("talk.mp4", frames, sound=beep(0.8))
    box = ["--box", box_text(scene().boxes(5)[0]), "--start", 5]
    said = succeed(run, "track", "talk.mp4", *box, "--effect", effect, "--video", "a.mp4", *kind)
    assert f"{warning} in frames 25-29" in said
    assert len(decode("a.mp4")[0]) == 25
    assert hear("a.mp4")[0] == pytest.approx(0.6, abs=0.003)


@pytest.mark.parametrize("name", ["DragonBaby", "Girl"])
def test_a_real_face_stays_covered(run, otb, name):
    with open_source(otb / name) as source:
        truth = source.truth[0]
    rows = (f"{index},1,{box_text(truth[index])}\n" for index in range(0, len(truth), 30))
    Path("marks.csv").write_text(BOXES_HEADER + "".join(rows))
    succeed(run, "track", otb / name, "--boxes", "marks.csv", "--out", "project:a.track.json")
    succeed(run, "track", "a.track.json", "--effect", "fill", "--video", "a.mp4")
    covered = [
        (picture[max(y, 0) : y + h, max(x, 0) : x + w].max(axis=2) < 12).mean()
        for picture, (x, y, w, h) in zip(decode("a.mp4")[0], truth.astype(int), strict=True)
    ]
    share = np.mean(np.array(covered) >= 0.9)
    print(f"{name}: {share:.1%} of frames covered")
    assert share >= 0.98
