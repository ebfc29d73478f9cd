"""The disk refuses each call in turn, once or for good, and no result is lost, earlier or new."""

import builtins
import errno
import io
import itertools
import os
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.media.footage import contents
from tracker.base.errors import OutputError
from tracker.base.files import Drafts, NotPlacedError, moving, set_aside_together, write_bytes, write_work

RENAMING = ["replace", "rename"]
# Python has several names for some of the system's calls, and those fail together.
CALLS = {
    "rename": RENAMING,
    "link": ["link"],
    "chmod": ["chmod"],
    "utime": ["utime"],
    "mkdir": ["mkdir"],
    "delete": ["unlink", "rmdir"],
    "stat": ["stat", "lstat"],
    "list": ["scandir", "listdir"],
    "open": ["open"],
}


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


@contextmanager
def refusing(names, first=0, *, for_good=True, error=errno.EACCES):
    """Make some functions of `os` fail at their Nth call. It gives a list of the calls that were refused."""
    calls, refused = itertools.count(), []

    def failing(function):
        def call(*arguments, **options):
            number = next(calls)
            if number == first or (for_good and number > first):
                refused.append(arguments)
                raise OSError(error, os.strerror(error))
            return function(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in names:
            for module in (os, io, builtins) if name == "open" else (os,):
                patch.setattr(module, name, failing(getattr(module, name)))
        yield refused


def draft_file(drafts, folder, data):
    drafts.file(folder / "a.csv").write(data)


def draft_set(drafts, folder, data):
    def group_of(name):
        return None if "mine" in name.name or name.parts[0] not in ("index", "labels") else ""

    draft = drafts.folder(folder / "set", group_of)
    for name in ("index", "labels/1", "labels/2"):
        draft.write(name, data)
    draft.whole = True


def write(draft, folder, data):
    with Drafts() as drafts:
        draft(drafts, folder, data)
        drafts.commit()


def prepare(way, folder, monkeypatch):
    """Leave an earlier result in a new folder, and return what drafts the next."""
    folder.mkdir()
    draft = draft_file if "file" in way else draft_set
    if not way.startswith("new"):
        write(draft, folder, b"earlier")
    if way == "edited file":
        (folder / "a.csv").write_bytes(b"mine")
    if way.startswith("set"):
        (folder / "set/notes").mkdir()
        for name in ("notes/a", "labels/mine", "labels/2"):
            (folder / "set" / name).write_bytes(b"mine")
    if way == "set by two renames":
        monkeypatch.setattr(moving, "exchange", lambda *names: False)
    if way == "set from inside":
        monkeypatch.chdir(folder / "set")
    return draft


@pytest.mark.parametrize("for_good", [False, True], ids=["once", "for good"])
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "way", ["new file", "file", "edited file", "new set", "set", "set by two renames", "set from inside"]
)
def test_whichever_call_fails_one_whole_result_is_in_place_and_the_other_is_not_lost(
    tmp_path, monkeypatch, way, call, for_good
):
    draft = prepare(way, tmp_path / "undisturbed", monkeypatch)
    write(draft, tmp_path / "undisturbed", b"new")
    replaced = contents(tmp_path / "undisturbed")
    for step in itertools.count():
        prepare(way, folder := tmp_path / str(step), monkeypatch)
        earlier, failure = contents(folder), None
        with Drafts() as drafts:
            draft(drafts, folder, b"new")
            with refusing(CALLS[call], step, for_good=for_good) as refused, drafts:
                try:
                    drafts.commit()
                except NotPlacedError as error:
                    failure = str(error)
        if failure is None:
            assert replaced.items() <= contents(folder).items()
        else:
            # These are either retried or can be done without.
            assert call not in ("link", "chmod", "utime", "delete") and (call != "rename" or for_good)
            kept = Path(failure.partition("is kept as ")[2].rpartition(". ")[0])
            check_kept(kept, folder, earlier, draft, blind=for_good and call in ("stat", "list"))
        if not refused:
            break


def check_kept(kept, folder, earlier, draft, *, blind):
    """On a `blind` disk, no free name can be found, and copies of earlier files cannot be cleared away."""

    def new_work():
        if kept.is_file():
            return kept.read_bytes()
        return {name: data for name, data in contents(kept).items() if not (blind and "kept-1" in name)}

    finished = b"new" if draft is draft_file else dict.fromkeys(["index", "labels/1", "labels/2"], b"new")
    assert new_work() == finished
    assert {name: data for name, data in contents(folder).items() if kept.name not in name} == earlier
    if not (blind and kept.name.startswith(".")):
        assert kept.name in ("a.new-1.csv", "set.new-1")
        write(draft, folder, b"later")
        assert new_work() == finished


@pytest.mark.parametrize("way", ["edited file", "set by two renames", "set from inside"])
def test_the_earlier_result_is_copied_back_where_there_are_neither_renames_nor_links(
    tmp_path, monkeypatch, way
):
    draft = prepare(way, folder := tmp_path / "a", monkeypatch)
    earlier = contents(folder)
    with refusing(RENAMING, 1), refusing(["link", "chmod"]), pytest.raises(NotPlacedError, match="new-1"):
        write(draft, folder, b"new")
    assert {name: data for name, data in contents(folder).items() if ".new-1" not in name} == earlier


def test_a_drive_that_stops_between_two_renames_loses_nothing_and_the_next_run_recovers(
    tmp_path, monkeypatch
):
    def stop_after(source, path, replace=os.replace):
        replace(source, path)
        stopped.enter_context(refusing([*RENAMING, "link", "mkdir"]))

    draft = prepare("set by two renames", folder := tmp_path / "a", monkeypatch)
    earlier, message = contents(folder), r"set has been left at .*\.earlier.*Copy it from there"
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stopped:
        patch.setattr(os, "replace", stop_after)
        with pytest.raises(NotPlacedError, match=message):
            write(draft, folder, b"new")
    assert [(path / "index").read_bytes() for path in folder.glob("*.partial")] == [b"new"]
    with Drafts() as drafts:
        draft(drafts, folder, b"given up")
    assert contents(folder) == earlier


def test_what_could_not_be_deleted_is_no_part_of_the_next_set(tmp_path, monkeypatch):
    draft = prepare("set", folder := tmp_path / "a", monkeypatch)
    with refusing(CALLS["delete"]):
        write(draft, folder, b"second")
        expected = {
            name: data.replace(b"second", b"third") for name, data in contents(folder / "set").items()
        }
        write(draft, folder, b"third")
    assert contents(folder / "set") == expected


def test_one_output_that_cannot_be_placed_costs_no_other_and_keeps_its_companions(tmp_path, monkeypatch):
    def replace(source, path, replace=os.replace):
        if Path(path).name in ("a.csv", "b.csv"):
            raise PermissionError(errno.EACCES, "in use")
        replace(source, path)

    for name in ("a.csv", "a.txt", "b.csv", "c.csv"):
        write_bytes(tmp_path / name, b"earlier")
    monkeypatch.setattr(os, "replace", replace)
    with (
        Drafts() as drafts,
        pytest.raises(NotPlacedError, match=r"in use.*a\.new-1\.csv.*a\.new-1\.txt") as raised,
    ):
        files = [drafts.file(tmp_path / name) for name in ("a.csv", "b.csv", "c.csv")]
        for file in (*files, drafts.companion(files[0], tmp_path / "a.txt")):
            file.write(b"new")
        drafts.commit()
    new = dict.fromkeys(["a.new-1.csv", "a.new-1.txt", "b.new-1.csv", "c.csv"], b"new")
    assert contents(tmp_path) == new | dict.fromkeys(["a.csv", "a.txt", "b.csv"], b"earlier")
    assert "b.new-1.csv" in raised.value.__notes__[0]


def test_a_project_that_cannot_take_its_place_is_kept_beside_it(tmp_path):
    (path := tmp_path / "a.json").write_bytes(b"earlier")
    with refusing(RENAMING), pytest.raises(NotPlacedError, match=r"a\.new-1\.json"):
        write_work(path, b"new", b"earlier", [])
    assert contents(tmp_path) == {"a.json": b"earlier", "a.new-1.json": b"new"}


def test_a_project_is_saved_on_a_drive_that_cannot_flush_but_not_on_one_that_fails_to(tmp_path):
    with refusing(["fsync"], error=errno.EINVAL):
        write_work(tmp_path / "a.json", b"first", None, [])
    with refusing(["fsync"], error=errno.EIO), pytest.raises(OutputError):
        write_work(tmp_path / "a.json", b"second", b"first", [])
    assert contents(tmp_path) == {"a.json": b"first"}


def test_files_are_set_aside_together_or_not_at_all(tmp_path):
    for name in "ab":
        (tmp_path / name).write_bytes(b"mine")
    with refusing(RENAMING, 1), pytest.raises(OutputError):
        set_aside_together([tmp_path / "a", tmp_path / "b"], tmp_path)
    assert contents(tmp_path) == {"a": b"mine", "b": b"mine"}


def test_a_set_is_replaced_where_pathlib_cannot_tell_a_mount_as_on_windows(tmp_path, monkeypatch):
    def is_mount(path):
        raise NotImplementedError

    monkeypatch.setattr(type(tmp_path), "is_mount", is_mount)
    for data in (b"first", b"second"):
        write(draft_set, tmp_path, data)
    assert set(contents(tmp_path).values()) == {b"second"}


@pytest.mark.parametrize("draft", [draft_file, draft_set])
@pytest.mark.parametrize("error", ["ENOSYS", "ENOTSUP", "EOPNOTSUPP", "ENOLCK"])
def test_a_drive_without_locks_is_written_to(tmp_path, monkeypatch, draft, error):
    def flock(*arguments):
        raise OSError(getattr(errno, error), "no locks here")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", flock)
    for data in (b"first", b"second"):
        write(draft, tmp_path, data)
    assert set(contents(tmp_path).values()) == {b"second"} and not list(tmp_path.glob("*.lock"))
