"""Targets that come and go are limited only by how many are in view at once."""

import pytest

from benchmarks.street import STAY, film, open_in_editor
from tests.runs.clips import frames, true_box
from tracker import Project, TrackerError
from tracker.base.limits import MAX_TARGETS


@pytest.mark.slow
def test_more_passers_by_than_the_limit_are_linked_saved_opened_marked_and_exported(tmp_path):
    people = MAX_TARGETS + 50
    film(tmp_path, people, gap=1.5)
    project = Project(tmp_path / "street.mp4", "fast")
    assert len(project.find(tmp_path / "det.csv")) == people
    project.save(tmp_path / "street.json")
    assert open_in_editor(tmp_path / "street.json") >= people * STAY
    project = Project.load(tmp_path / "street.json")
    assert project.export(f"mot:{tmp_path}/tracks.txt", video=tmp_path / "a.mp4", effect="fill") == []
    assert len((tmp_path / "tracks.txt").read_text().splitlines()) >= people * STAY
    assert project.mark(0, (100, 100, 20, 20)) == people + 1


def test_marked_targets_that_take_turns_do_not_count_together(monkeypatch):
    monkeypatch.setattr("tracker.runs.project.project.MAX_TARGETS", 2)
    project = Project(frames(30))
    for frame in (5, 15, 25):
        id = project.mark(frame, true_box(frame))
        project.mark(frame - 2, None, id=id)
        project.mark(frame + 2, None, id=id)
    project.mark(0, true_box(0))
    with pytest.raises(TrackerError, match="3 targets are past the limit of 2 in view at once"):
        project.mark(1, true_box(1))
