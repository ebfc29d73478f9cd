"""What a run does to the files that were there before it."""

import os
import signal
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tracker.media.sources import open_source
from tracker.results.outputs import OutputPlan, Outputs

TRACK = ["track", "clip.mp4", "--tracker", "kcf"]
BOXES = ["--box", "30,90,40,50", "--box", "200,90,40,50", "--end", 3]
OUTPUTS = ["--out", "a.csv", "--out", "a.txt", "--out", "a.xml", "--out", "mot:a.zip", "--out", "yolo:set"]
OUTPUTS += ["--video", "a.mp4", "--plot", "a.png"]


def contents():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_users_files_are_kept_with_a_warning_and_a_second_run_replaces_only_its_own(run):
    names = ["a.csv", "a.txt", "a.2.txt", "a.xml", "a.zip", "a.mp4", "a.png"]
    for name in names:
        Path(name).write_text(f"my {name}")
    done = run(*TRACK, *BOXES, *OUTPUTS)
    assert done.status == 0
    for name in names:
        kept = Path(name).with_stem(f"{Path(name).stem}.kept-1")
        assert kept.read_text() == f"my {name}"
        assert str(kept) in "".join(done.lines)
    before = contents()
    done = run(*TRACK, *BOXES, *OUTPUTS)
    assert (done.status, len(done.lines), contents().keys()) == (0, 1, before.keys())


def test_a_run_over_outputs_that_are_not_listed_as_ours_succeeds_and_keeps_them(run):
    run(*TRACK, *BOXES, *OUTPUTS)
    for path in Path().rglob(".tracker-outputs"):
        path.unlink()
    before = contents()
    assert run(*TRACK, *BOXES[2:], *OUTPUTS).status == 0
    assert set(before.values()) < set(contents().values())


@pytest.mark.parametrize("way", [(), ("--both-ways",)])
def test_a_run_that_is_interrupted_replaces_no_earlier_result(run, monkeypatch, way):
    def interrupting(self, frame, write=Outputs.write):
        write(self, frame)
        signal.raise_signal(signal.SIGINT)

    run(*TRACK, *BOXES, *OUTPUTS)
    before = contents()
    monkeypatch.setattr(Outputs, "write", interrupting)
    done = run(*TRACK, *BOXES[2:4], *OUTPUTS, "--out", "new.csv", *way)
    after = contents()
    assert (done.status, {name for name in after if after[name] != before.get(name)}) == (
        130,
        {"new.csv", ".tracker-outputs"},
    )
    assert before.keys() < after.keys()
    assert "all saved in new.csv. What was there before is unchanged in a.csv, a.txt" in done.lines[-1]


@pytest.mark.parametrize("out", ["a.csv", "a.xml", "coco:set"])
@pytest.mark.parametrize("way", [(), ("--both-ways",)])
def test_a_second_run_is_refused_while_the_first_has_written_nothing_yet(run, out, way):
    with open_source("clip.mp4") as source, OutputPlan.parse([out]).open(source, spec="kcf", labels={}):
        done = run(*TRACK, *BOXES, "--out", out, *way)
    assert (done.status, "another run is writing" in done.lines[0]) == (1, True)


def test_a_run_whose_only_box_is_past_the_end_changes_no_file(run):
    run(*TRACK, *BOXES, *OUTPUTS)
    Path("b.csv").write_text("30,1,5,5,20,20\n")
    before = contents()
    done = run(*TRACK, "--boxes", "b.csv", *OUTPUTS)
    assert (done.status, len(done.lines), contents()) == (1, 1, before)


def test_a_source_that_breaks_off_before_the_first_box_changes_no_file(run):
    run(*TRACK, *BOXES, *OUTPUTS)
    os.truncate("clip.mp4", Path("clip.mp4").stat().st_size * 9 // 10)
    Path("b.csv").write_text("29,1,5,5,20,20\n")
    before = contents()
    done = run(*TRACK, "--boxes", "b.csv", *OUTPUTS)
    assert (done.status, contents()) == (1, before)
    assert "saved" not in done.lines[-1]


def test_the_frames_before_a_late_first_box_are_written_over_an_earlier_result(run):
    run(*TRACK, *BOXES, "--out", "a.txt")
    Path("b.csv").write_text("2,1,5,5,20,20\n")
    run(*TRACK, "--boxes", "b.csv", "--end", 3, "--out", "a.txt")
    assert Path("a.txt").read_text().split() == ["NaN,NaN,NaN,NaN"] * 2 + ["6,6,20,20"]


@pytest.mark.parametrize(("end", "last"), [(29, ("29", "1")), (30, ("29", "0")), (99, ("29", "0"))])
def test_a_cvat_track_is_closed_only_where_the_video_goes_on(run, end, last):
    run(*TRACK, *BOXES[:2], "--end", end, "--out", "a.xml")
    box = ElementTree.parse("a.xml").findall("track/box")[-1]
    assert (box.get("frame"), box.get("outside")) == last


@pytest.mark.parametrize("name", ["cvat:a.xml", "mot:a.txt"])
def test_exported_tracks_serve_as_boxes_and_are_then_an_input(run, name):
    run(*TRACK, *BOXES, "--out", name, "--out", "otb:first")
    assert run(*TRACK, "--boxes", name, "--end", 3, "--out", "otb:second").status == 0
    assert Path("second.2").read_text() == Path("first.2").read_text()
    assert "is an input" in run(*TRACK, "--boxes", name, "--out", name).lines[-1]
