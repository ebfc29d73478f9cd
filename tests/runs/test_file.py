"""The saved project reopens as it was, and is never lost."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.media.footage import encode
from tests.runs.clips import frames, number_of, true_box, write_images
from tracker import Project, TrackerError

FORMAT_1 = Path(__file__).parent / "format-1.track.json"
FORMAT_2 = FORMAT_1.with_name("format-2.track.json")
LABEL = '=café "1.0, 2.0]"\n<b>\udc80'


@pytest.fixture
def saved(tmp_path, monkeypatch, seen):
    """work/clip.track.json, solved, beside work/clip."""
    monkeypatch.chdir(tmp_path)
    project = Project(write_images(Path("work/clip"), 30), "kcf", padding=2, end=28, fps=12.5)
    project.mark(5, (20.123456789, 30, 24, 24), label=LABEL)
    project.mark(15, true_box(15), id=1)
    project.mark(20, None, id=1)
    project.calibrate(ruler="0,0,100,0,2m", origin="10,10")
    project.solve()
    project.save("work/clip.track.json")
    seen.clear()
    return project


def edit(change):
    path = Path("work/clip.track.json")
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))
    return path


def names(folder):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def test_it_reopens_unchanged_after_its_folder_is_moved(saved, seen):
    shutil.move("work", "elsewhere")
    before = Path("elsewhere/clip.track.json").read_bytes()
    project = Project.load("elsewhere/clip.track.json")
    np.testing.assert_equal(project.table(), saved.table())
    assert seen == []
    assert (project.tracker, project.calibration) == ("kcf:padding=2", saved.calibration)
    assert project.snapshot().edits.targets[1].label == LABEL
    project.save("elsewhere/clip.track.json")
    assert Path("elsewhere/clip.track.json").read_bytes() == before


def test_a_file_of_format_1_opens_whole(tmp_path, seen):
    """The file and these figures must never change."""
    write_images(tmp_path / "clip", 40, hidden=range(12, 17))
    project = Project.load(shutil.copy(FORMAT_1, tmp_path))
    project.export(tmp_path / "tracks.csv")
    assert seen == []
    assert (tmp_path / "tracks.csv").read_text() == FORMAT_1.with_name("format-1.csv").read_text()
    assert [target.label for target in project.snapshot().edits.targets.values()] == ["café", "square"]
    assert [doubt.id for doubt in project.doubts()] == [2]
    assert (project.calibration.unit, project.calibration.origin) == ("m", 2)


def test_a_file_of_format_2_opens_whole_and_is_saved_whole(tmp_path, seen):
    """The file and these figures must never change."""
    write_images(tmp_path / "clip", 50, hidden=[*range(12, 17), *range(34, 39)])
    path = shutil.copy(FORMAT_2, tmp_path)
    for _ in ("as the release saved it", "as we save it"):
        project = Project.load(path)
        project.export(tmp_path / "tracks.csv")
        assert (tmp_path / "tracks.csv").read_text() == FORMAT_2.with_name("format-2.csv").read_text()
        assert [(*doubt, doubt.frame, doubt.why) for doubt in project.doubts()] == [
            (2, 12, 16, 14, "it was lost"),
            (3, 12, 16, 14, "it was lost"),
            (3, 34, 38, 36, "it was lost"),
        ]
        assert [zone.name for zone in project.calibration.zones] == ["left"]
        assert seen == []
        project.save(path)
    deleted = project.find(lambda frame: [(120, 5 + number_of(frame) / 2, 14, 14)], every=1)
    assert deleted == []


def test_the_table_is_the_csv(saved):
    saved.export("tracks.csv")
    rows, table = list(csv.DictReader(Path("tracks.csv").read_text().splitlines())), saved.table()
    assert list(rows[0]) == list(table) and list(table)[-1] == "doubt"
    for name, column in table.items():
        assert np.allclose([float(row[name]) for row in rows], column, atol=1e-3)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_it_opens_as_a_text_editor_saves_it(saved, encoding):
    path = Path("work/clip.track.json")
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    np.testing.assert_equal(Project.load(path).table(), saved.table())
    assert Project.load(path).snapshot().edits.targets[1].label == LABEL


def test_a_mark_that_is_edited_by_hand_is_tracked_anew(saved, seen):
    path = edit(lambda document: document["targets"][0]["marks"][2].update(frame=24))
    assert Project.load(path).table()["frame"][-1] == 23
    assert set(seen) == set(range(16, 24))


def test_an_unsolved_project_keeps_its_marks(saved, seen):
    saved.mark(25, true_box(25), id=1)
    saved.save("work/clip.track.json")
    assert seen == []
    assert Project.load("work/clip.track.json").table()["frame"][-3:].tolist() == [25, 26, 27]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format=4, targets="new"), "newer version"),
        (lambda d: d.update(format="1"), "format"),
        (lambda d: d.pop("kind"), "not a project"),
        (lambda d: d.update(trackr="kcf"), "trackr"),
        (lambda d: d["source"].update(path="gone", fingerprint="other"), "gone, which is missing"),
        (lambda d: d["source"].update(fps=0), "fps"),
        (lambda d: d["calibration"]["ruler"].update(length=0), "above 0"),
        (lambda d: d["targets"].append(d["targets"][0]), "two targets with the id 1"),
        (lambda d: d["targets"][0]["marks"][0].update(frame=15), "two marks on frame 15"),
        (lambda d: d["targets"][0]["marks"][0].update(frame=30), "are 0 to 29"),
        (lambda d: d["targets"][0]["marks"][0].update(box=[1, 2, 3]), r"marks\[0\].box"),
        (lambda d: d["targets"][0]["marks"][0].update(box=[1, 2, 3, np.nan]), "finite"),
        (lambda d: d["targets"][0]["solved"][0]["rows"].pop(), "a row for each frame"),
        (lambda d: d["targets"][0]["solved"][0]["rows"][0].insert(0, np.nan), r"rows\[0\]"),
        (lambda d: d["targets"][0]["solved"][0].update(accepted=[[3, 99]]), "accepted"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(saved, change, message):
    with pytest.raises(TrackerError, match=message) as raised:
        Project.load(edit(change))
    assert "clip.track.json" in str(raised.value) and "\n" not in str(raised.value)


@pytest.mark.parametrize("data", [b"", b'{"kind": "kcf-tr', b"\xff\xd8\xff\xe0", b"[" * 100_000, b"[]"])
def test_a_file_that_is_no_project_is_refused(tmp_path, data):
    (tmp_path / "a.json").write_bytes(data)
    with pytest.raises(TrackerError, match="is not a project"):
        Project.load(tmp_path / "a.json")


@pytest.mark.parametrize(("count", "message"), [(30, "fingerprint"), (31, "31 frames of 160x120, not 30")])
def test_other_footage_in_its_place_is_noticed(saved, count, message):
    shutil.rmtree("work/clip")
    write_images(Path("work/clip"), count, seed=1)
    with pytest.raises(TrackerError, match=f"is not the video.*{message}"):
        Project.load("work/clip.track.json")
    with pytest.raises(TrackerError, match="has changed"):
        saved.export("tracks.csv")


def test_without_its_fingerprint_it_takes_a_copy_with_the_same_frames(saved):
    shutil.rmtree("work/clip")
    write_images(Path("work/clip"), 30, seed=1)
    path = Path("work/clip.track.json")
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(line for line in lines if b"fingerprint" not in line))
    np.testing.assert_equal(Project.load(path).table(), saved.table())


def test_only_the_version_that_was_read_is_overwritten(saved):
    other = Project.load("work/clip.track.json")
    for label in "one", "two":
        other.rename(1, label)
        other.save("work/clip.track.json")
    assert names("work") == ["clip", "clip.track.json"]
    saved.save("work/clip.track.json")
    assert Project.load("work/clip.track.kept-1.json").snapshot().edits.targets[1].label == "two"


def test_a_failed_save_leaves_the_earlier_file_whole(saved, monkeypatch):
    def full(descriptor):
        raise OSError(28, os.strerror(28))

    before = Path("work/clip.track.json").read_bytes()
    monkeypatch.setattr("os.fsync", full)
    saved.rename(1, "other")
    with pytest.raises(TrackerError, match="disk is full"):
        saved.save("work/clip.track.json")
    assert Path("work/clip.track.json").read_bytes() == before
    assert names("work") == ["clip", "clip.track.json"]


def test_no_export_overwrites_a_project(saved):
    before = Path("work/clip.track.json").read_bytes()
    with pytest.raises(TrackerError, match="is an input"):
        saved.export("jsonl:work/clip.track.json")
    stranger = Project(frames(3))
    stranger.mark(0, true_box(0))
    stranger.export("jsonl:work/clip.track.json")
    assert Path("work/clip.track.kept-1.json").read_bytes() == before


@pytest.mark.parametrize(("old", "new"), [("a.mp4", "trial 1.mp4"), ("a.mp4", "other.mp4"), ("a", "trial 1")])
def test_it_opens_after_it_is_renamed_with_its_footage(tmp_path, seen, old, new):
    source = encode(tmp_path / old, frames(5)) if "." in old else write_images(tmp_path / old, 5)
    project = Project(source, "kcf")
    project.mark(0, true_box(0))
    project.save(tmp_path / "a.track.json")
    encode(tmp_path / "decoy.mp4", frames(6))
    source.rename(tmp_path / new)
    path = (tmp_path / "a.track.json").rename(tmp_path / "trial 1.track.json")
    assert Project.load(path).snapshot().footage.where == tmp_path / new


def test_no_target_is_added_past_the_limit_and_a_saved_project_that_has_more_still_opens(saved, monkeypatch):
    saved.mark(0, true_box(0))
    saved.save("work/clip.track.json")
    monkeypatch.setattr("tracker.runs.project.project.MAX_TARGETS", 1)
    project = Project.load("work/clip.track.json")
    project.mark(3, true_box(3), id=2)
    with pytest.raises(TrackerError, match="3 targets are past the limit of 1"):
        project.mark(0, true_box(0))
