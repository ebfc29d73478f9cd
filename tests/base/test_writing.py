"""The rule for writing: what is replaced, what is kept, and when."""

import os
import shutil
from contextlib import closing

import pytest

from tracker.base.errors import OutputError
from tracker.base.files import (
    GrowingFile,
    OutputPaths,
    is_replaceable,
    remove,
    set_aside_together,
    write_bytes,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX locks, links and limits")


def grow(path, data):
    with closing(GrowingFile(path)) as file:
        file.replace_earlier()
        file.write(data)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture(params=[write_bytes, grow])
def write(request):
    return request.param


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.csv"


def test_our_own_output_and_an_empty_file_are_replaced_without_a_word(write, path, caplog):
    path.touch()
    for data in (b"the first", b"second"):
        write(path, data)
    assert contents(path.parent) == {"a.csv": b"second"}
    assert not caplog.text


def test_a_users_file_and_an_edited_output_are_each_kept_under_a_new_name(write, path, caplog):
    path.write_bytes(b"mine")
    write(path, b"1,2")
    path.write_bytes(b"1,3")
    write(path, b"new")
    assert contents(path.parent) == {"a.csv": b"new", "a.kept-1.csv": b"mine", "a.kept-2.csv": b"1,3"}
    assert "a.kept-1.csv" in caplog.messages[0]
    assert "a.kept-2.csv" in caplog.messages[1]


def test_an_edit_that_restores_the_time_is_noticed(write, path):
    write(path, b"1,2")
    status = path.stat()
    path.write_bytes(b"1,3")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert not is_replaceable(path)


def test_output_that_was_moved_with_its_times_is_still_ours(write, path):
    write(path, b"1,2")
    assert is_replaceable(shutil.copy2(path, path.with_name("b.csv")))


def test_a_file_that_already_holds_the_same_bytes_is_not_kept_twice(path):
    path.write_bytes(b"same")
    write_bytes(path, b"same")
    assert contents(path.parent) == {"a.csv": b"same"}


@posix
def test_a_link_is_written_through_and_permissions_stay(write, path):
    write(path, b"old")
    path.chmod(0o600)
    (link := path.with_name("link.csv")).symlink_to(path)
    write(link, b"new")
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, b"new", 0o600)


@posix
def test_a_whole_file_that_runs_out_of_room_leaves_the_earlier_one(path):
    import resource

    path.write_bytes(b"earlier")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OutputError, match=r"a\.csv"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        try:
            write_bytes(path, bytes(200))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(path.parent) == {"a.csv": b"earlier"}


def test_a_growing_file_spares_the_earlier_one_until_it_is_told(path):
    write_bytes(path, b"earlier")
    with closing(GrowingFile(path)) as file:
        file.write(b"given up")
    with closing(GrowingFile(path)) as file:
        file.write(b"one two")
        file.seek(4)
        assert contents(path.parent) == {"a.csv": b"earlier"}
        file.replace_earlier()
        file.write(b"three")
        assert contents(path.parent) == {"a.csv": b"one three"}


@posix
def test_a_second_writer_is_refused_whether_it_starts_with_the_first_or_later(path):
    with closing(GrowingFile(path)) as first, closing(GrowingFile(path)) as second:
        first.write(b"first")
        with pytest.raises(OutputError, match="another run"):
            second.write(b"second")
        with pytest.raises(OutputError, match="another run"):
            OutputPaths().reserve(path)
    assert contents(path.parent) == {"a.csv": b"first"}


def test_removing_deletes_our_own_output_alone(tmp_path):
    write_bytes(tmp_path / "ours.png", b"ours")
    (tmp_path / "mine.png").write_bytes(b"mine")
    for name in ("ours.png", "mine.png", "absent.png"):
        remove(tmp_path / name)
    assert contents(tmp_path) == {"mine.kept-1.png": b"mine"}


def test_files_set_aside_together_keep_their_layout_and_get_one_warning(tmp_path, caplog):
    (tmp_path / "labels").mkdir()
    paths = [tmp_path / "a", tmp_path / "labels/b"]
    for path in paths:
        path.write_bytes(b"mine")
    set_aside_together([], tmp_path)
    set_aside_together(paths, tmp_path)
    assert contents(tmp_path) == {"kept-1/a": b"mine", "kept-1/labels/b": b"mine"}
    assert len(caplog.messages) == 1
