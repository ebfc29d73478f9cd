"""The rule for writing: what is replaced, what is kept, and when."""

import os
import shutil

import pytest

from tests.media.footage import contents
from tracker.base.errors import OutputError
from tracker.base.files import Drafts, is_replaceable, remove, set_aside_together, write_bytes

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX locks, links and limits")


def grow(path, data):
    with Drafts() as drafts:
        drafts.file(path, grows=True).write(data)
        drafts.commit()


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


def test_output_is_still_ours_in_a_plain_copy_of_its_folder(write, tmp_path):
    (tmp_path / "a").mkdir()
    write(tmp_path / "a/é b.csv", b"1,2")
    shutil.copytree(tmp_path / "a", tmp_path / "b", copy_function=shutil.copyfile)
    write(tmp_path / "b/é b.csv", b"3,4")
    assert contents(tmp_path / "b") == {"é b.csv": b"3,4"}


def test_a_file_that_already_holds_the_same_bytes_is_not_kept_twice(write, path):
    path.write_bytes(b"same")
    write(path, b"same")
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


def test_a_growing_file_spares_the_earlier_one_until_it_is_whole_or_placed(path):
    write_bytes(path, b"earlier")
    with Drafts() as drafts:
        drafts.file(path, grows=True).write(b"given up")
        drafts.commit(replace=False)
    assert (drafts.spared, len(list(path.parent.iterdir()))) == ([path], 2)
    with Drafts() as drafts:
        file = drafts.file(path, grows=True)
        file.write(b"one two")
        file.seek(4)
        assert contents(path.parent) == {"a.csv": b"earlier"}
        drafts.place_growing()
        file.write(b"three")
        assert contents(path.parent) == {"a.csv": b"one three"}


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_a_second_writer_is_refused_from_the_start_until_the_first_has_finished(path, kind):
    def claim(drafts):
        return drafts.file(path) if kind == "file" else drafts.folder(path, lambda name: "")

    with Drafts() as first:
        claim(first)
        with Drafts() as second, pytest.raises(OutputError, match="another run"):
            claim(second)
    with Drafts() as third:
        claim(third)
    assert not list(path.parent.iterdir())


def test_inputs_are_told_by_name_where_a_drive_gives_every_file_the_number_0(path, monkeypatch):
    def stat(self, **options):
        mode, _, *rest = os.stat(self, **options)  # noqa: PTH116
        return os.stat_result((mode, 0, *rest))

    source = path.with_name("clip.mp4")
    source.write_bytes(b"video"), path.write_bytes(b"earlier")
    monkeypatch.setattr(type(path), "stat", stat)
    with Drafts([source]) as drafts:
        drafts.file(path)
        with pytest.raises(OutputError, match="is an input"):
            drafts.file(path.parent / "." / "clip.mp4")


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
