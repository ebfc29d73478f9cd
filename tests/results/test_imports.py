"""CVAT's and MOTChallenge's tracks as the user's boxes."""

import shutil
import zipfile
from pathlib import Path

import pytest

from tests.media.footage import export, story
from tracker import Box, TrackerError
from tracker.results.answers import Mark
from tracker.results.formats.imports import parse_input, read_input

CORNERS = 'xtl="10" ytl="20" xbr="40" ybr="60"'
BOX = Box(10, 20, 30, 40)


@pytest.fixture
def read(tmp_path):
    def read(format, text, name="gt.txt"):
        (tmp_path / name).write_text(text)
        return read_input(format, tmp_path / name)

    return read


def cvat(*boxes, track='id="0" label="car"'):
    rows = "".join(f"\n<box {box}/>" for box in boxes)
    return f"<annotations><track {track}>{rows}</track></annotations>"


@pytest.mark.parametrize(
    ("format", "name", "labels"),
    [
        ("cvat", "a.xml", {"car", "object"}),
        ("mot", "a.zip", {"car", "object"}),
        ("mot", "a.txt", {"car", ""}),
    ],
)
def test_our_own_export_reads_back_with_its_gaps(tmp_path, format, name, labels):
    marks = read_input(format, export(format, tmp_path / name))
    boxes = {(f.index, t.id): t.box for f in story() for t in f.targets if t.found}
    assert {(mark.frame, mark.id): mark.box for mark in marks} == boxes | {(12, 1): None, (15, 7): None}
    assert {mark.label for mark in marks} == labels


def test_cvat_gives_its_keyframes_alone_also_from_its_zip_file(read, tmp_path):
    text = cvat(
        f'frame="2" keyframe="1" outside="1" {CORNERS}',
        f'frame="3" keyframe="1" outside="0" {CORNERS}',
        f'frame="4" keyframe="0" outside="0" {CORNERS}',
        f'frame="5" keyframe="1" outside="1" {CORNERS}',
    )
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("annotations.xml", text)
    marks = [Mark(3, 0, BOX, "car"), Mark(5, 0, None, "car")]
    assert read("cvat", text) == read_input("cvat", tmp_path / "a.zip") == marks


def test_a_turned_cvat_box_gives_its_bounds(read):
    (mark,) = read("cvat", cvat(f'frame="0" rotation="90" {CORNERS}'))
    assert mark.box == pytest.approx((5, 25, 40, 30))


def test_mot_rows_that_stand_apart_are_keyframes_and_ignored_ones_are_left_out(read, tmp_path):
    (tmp_path / "labels.txt").write_text("bus\ncar\n")
    text = "1,4,11,21,30,40,1,2,1.0\n1,5,11,21,30,40,0,1,1.0\n9,4,11,21,30,40,1,2,1.0\n"
    assert read("mot", text) == [Mark(0, 4, BOX, "car"), Mark(8, 4, BOX, "car")]


@pytest.mark.parametrize("name", ["gt.txt", "truth.txt"])
@pytest.mark.parametrize("rest", ["", ",1,1", ",-1,-1,-1", ",-3.7,-7.1,0"])
@pytest.mark.parametrize("flags", [("1", "0"), ("1.00", "0.00")])
def test_ground_truth_of_any_width_has_its_ignored_rows_left_out(read, name, rest, flags):
    text = "".join(f"1,{id},11,21,30,40,{flag}{rest}\n" for id, flag in enumerate(flags, 1))
    assert read("mot", text, name) == [Mark(0, 1, BOX)]


@pytest.mark.parametrize(
    "text",
    [
        "1,1,11,21,30,40,0,-1,-1,-1\n1,2,11,21,30,40,0,-1,-1,-1",
        "1,1,11,21,30,40,0.8,1,1\n1,2,11,21,30,40,0,1,1",
        "frame,id,x,y,w,h,class\n1,1,11,21,30,40,1\n1,2,11,21,30,40,0",
    ],
)
def test_a_confidence_or_a_class_of_0_is_no_flag(read, text):
    assert read("mot", text, "results.txt") == [Mark(0, 1, BOX), Mark(0, 2, BOX)]


@pytest.mark.parametrize(
    "row", ["1,4,10.0,20.0,30.0,40.0,1,1,1.0", "1,4,11,21,30,40,1,1,1,-1"], ids=["CVAT's", "our earlier one"]
)
def test_a_mot_zip_file_is_read_in_its_writers_pixels_packed_or_not(tmp_path, row):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("gt/gt.txt", row)
        archive.writestr("gt/labels.txt", "car")
    shutil.unpack_archive(tmp_path / "a.zip", tmp_path)
    for name in ("a.zip", "gt/gt.txt"):
        assert read_input("mot", tmp_path / name) == [Mark(0, 4, BOX, "car")]


@pytest.mark.parametrize(
    ("format", "text", "cause"),
    [
        ("mot", "", "holds no boxes"),
        ("mot", "0,1,11,21,30,40", "line 1: the frame must be a whole number from 1"),
        ("mot", "1,-1,11,21,30,40,0.9,-1,-1,-1", "line 1: the id must be"),
        ("mot", "1,1", "line 1: expected frame, id"),
        ("cvat", "frame,id", "is not CVAT's XML"),
        ("cvat", f"<annotations><image><box {CORNERS}/></image></annotations>", "CVAT for video"),
        ("cvat", cvat('frame="0" xtl="1"'), "line 2: .*finite"),
        ("cvat", cvat(CORNERS), "line 2: the frame must be"),
        (
            "cvat",
            "<a>{}{}</a>".format(
                *(cvat(f'frame="0" {CORNERS}', track=f'id="{n}" task_id="{n}"') for n in "12")
            ),
            "second video",
        ),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, format, text, cause):
    with pytest.raises(TrackerError, match=rf"gt\.txt.*{cause}"):
        read(format, text)


def test_a_bad_zip_file_is_refused_with_the_cause(read, tmp_path):
    with pytest.raises(TrackerError, match="as a zip file"):
        read("mot", "1,1,11,21,30,40", "a.zip")
    with pytest.raises(TrackerError, match=r"holds no annotations\.xml"):
        read_input("cvat", export("mot", tmp_path / "b.zip"))


@pytest.mark.parametrize(
    ("text", "format", "path"),
    [
        ("a.txt", "boxes", "a.txt"),
        ("a.XML", "cvat", "a.XML"),
        ("MOT:a", "mot", "a"),
        ("C:\\a", "boxes", "C:\\a"),
    ],
)
def test_the_format_comes_from_the_prefix_or_the_suffix(text, format, path):
    assert parse_input(text) == (format, Path(path))


CUBOID = " ".join(
    f'x{corner}{face}="{x}" y{corner}{face}="{y}"'
    for face, right in (("1", 30), ("2", 40))
    for corner, x, y in (("tl", 10, 20), ("bl", 10, 60), ("tr", right, 20), ("br", right, 60))
)


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        ('<ellipse frame="3" cx="25" cy="40" rx="15" ry="20"/>', BOX),
        ('<ellipse frame="3" cx="25" cy="40" rx="20" ry="15" rotation="90"/>', BOX),
        ('<polygon frame="3" points="10,30;25.0,20;40,60"/>', BOX),
        ('<polyline frame="3" points="10,40;40,40"/>', (10, 36, 30, 8)),
        ('<points frame="3" points="10,40"/>', (6, 36, 8, 8)),
        ('<mask frame="3" rle="0, 1200" left="10" top="20" width="30" height="40"/>', BOX),
        (f'<cuboid frame="3" {CUBOID}/>', BOX),
        (
            '<skeleton frame="3"><points points="10,20"/><points points="40,60"/>'
            '<points points="0,0" outside="1"/></skeleton>',
            BOX,
        ),
    ],
)
def test_any_cvat_shape_is_a_target_by_its_bounds(read, shape, box):
    (mark,) = read("cvat", f'<annotations><track id="4" label="face">{shape}</track></annotations>')
    assert (mark.frame, mark.id, mark.box) == (3, 4, pytest.approx(box))
