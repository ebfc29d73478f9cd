"""A second export is killed at every step, or runs out of room, and one whole data set is always there."""

import errno
import itertools
import os
import shutil
import sys
from dataclasses import replace

import pytest

from tests.media.footage import contents, export, story
from tracker.base.errors import OutputError

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs fork, and a swap in one step"),
    pytest.mark.filterwarnings("ignore:.*use of fork"),
]
STEPS = {"open", "os.rename", "os.link", "os.mkdir", "os.remove", "os.rmdir", "os.chmod", "ctypes.dlsym"}
KILLED, REFUSED, DONE = 9, 1, 0


def second_export(format, folder):
    return export(
        format, folder, (replace(frame, image=255 - frame.image) for frame in story("bus")), split=0.5
    )


def in_child(format, folder, fail, step):
    """Export in a process that calls `fail` from its Nth step on the disk onwards. Returns how it ended."""
    if not (child := os.fork()):
        steps, status = itertools.count(), 2
        try:
            sys.addaudithook(
                lambda event, details: event in STEPS and next(steps) >= step and fail(event, details)
            )
            second_export(format, folder)
            status = DONE if next(steps) <= step else REFUSED
        except OutputError:
            status = REFUSED
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def kill(event, details):
    os._exit(KILLED)


def fill_the_disk(event, details):
    if event in ("os.mkdir", "os.link") or (event == "open" and details[2] & os.O_CREAT):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize("fail", [kill, fill_the_disk])
@pytest.mark.parametrize("format", ["yolo", "coco"])
def test_whenever_a_second_export_fails_there_is_one_whole_set_and_the_next_run_clears_up(
    tmp_path, format, fail
):
    first, second = export(format, tmp_path / "first"), second_export(format, tmp_path / "second")
    finished = contents(second)
    for folder in (first, second):
        (folder / "notes.md").write_text("mine")
    seen = []
    for step in itertools.count():
        folder = shutil.copytree(first, tmp_path / str(step) / "set")
        status = in_child(format, folder, fail, step)
        assert status in (KILLED, REFUSED, DONE)
        seen.append([contents(first), contents(second)].index(contents(folder)))
        second_export(format, folder)
        if (kept := folder.with_name("set.new-1")).exists():
            assert (fail, seen[-1], contents(kept)) == (fill_the_disk, 0, finished)
            shutil.rmtree(kept)
        assert (contents(folder), list(folder.parent.iterdir())) == (contents(second), [folder])
        if status == DONE:
            break
    assert seen == sorted(seen) and seen.count(0) > 20 and seen.count(1) > 1


def test_a_kill_between_two_renames_is_undone_by_the_next_run(tmp_path, monkeypatch):
    def kill_before_the_second(event, details):
        if event == "os.rename" and not folder.exists():
            kill(event, details)

    folder = export("yolo", tmp_path / "set")
    earlier = contents(folder)
    monkeypatch.setattr("tracker.base.files.moving.exchange", lambda *names: False)
    assert in_child("yolo", folder, kill_before_the_second, 0) == KILLED
    export("yolo", folder, [])
    assert (contents(folder), list(tmp_path.iterdir())) == (earlier, [folder])


@pytest.mark.parametrize("inside", [False, True])
def test_a_kill_at_any_rename_loses_none_of_the_users_files(tmp_path, monkeypatch, inside):
    def kill_at_the_chosen_rename(event, details):
        if event == "os.rename" and next(renames) == step:
            kill(event, details)

    monkeypatch.setattr("tracker.base.files.moving.exchange", lambda *names: False)
    second = contents(second_export("coco", tmp_path / "second"))
    for step in itertools.count():
        (tmp_path / str(step)).mkdir()
        folder, renames = export("coco", tmp_path / str(step) / "set"), itertools.count()
        (folder / "images/mine.png").write_text("mine")
        monkeypatch.chdir(folder if inside else tmp_path)
        status = in_child("coco", folder, kill_at_the_chosen_rename, 0)
        assert second.items() <= contents(second_export("coco", folder)).items()
        assert b"mine" in contents(folder.parent).values() and not list(folder.parent.rglob(".set-*"))
        if status != KILLED:
            break
    assert step > 2


@pytest.mark.parametrize("format", ["yolo", "coco", "csv", "cvat", "otb"])
@pytest.mark.parametrize("room", [20, 100])
def test_a_limit_on_the_size_of_files_leaves_the_earlier_result(tmp_path, format, room):
    import resource

    export(format, tmp_path / "a")
    earlier, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OutputError, match="cannot write"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            export(format, tmp_path / "a", [*story("bus")] * 2)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == earlier and not list(tmp_path.glob(".a-*"))
