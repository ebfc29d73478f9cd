"""The boxes file and the --box text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tracker import Box
from tracker.base.box import as_box
from tracker.base.errors import InputError
from tracker.base.limits import MAX_ANNOTATION_BYTES, MAX_TARGETS
from tracker.results.answers import Mark
from tracker.results.formats.marks import parse_box, read_marks, write_marks

CLEAN = "frame,id,x,y,w,h,label\n0,1,10.5,20,30,40,café\n5,2,1,2,3,4,\n9,1,,,,,\n"
MARKS = [Mark(0, 1, Box(10.5, 20, 30, 40), "café"), Mark(5, 2, Box(1, 2, 3, 4)), Mark(9, 1, None, "café")]
fuzz = settings(derandomize=True, database=None, deadline=None, max_examples=200)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("marks") / "boxes.csv"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
        return read_marks(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.partition("\n")[2],
        CLEAN.replace(",label", ""),
        "My boxes\n\n" + CLEAN.replace("9,1,,,,,", "9,1"),
        CLEAN.replace("9,1,,,,,", "9,1,,,,,Cafe\u0301"),
        CLEAN + "5,2,1,2,3,4\n",
        "Label,Height,Width,Top,Left,Track ID,Frame\n,,,,,1,9\n,4,3,2,1,2,5.0\ncafé,40,30,20,10.5,1,0\n",
        "fps,30\n" + CLEAN,
        "fps,30\n" + CLEAN.partition("\n")[2],
        "frame_idx,track_id,x1,y1,x2,y2,class\n0,1,10.5,20,40.5,60,café\n5,2,1,2,4,6\n9,1",
        "tracker_id,frame,xmin,ymin,xmax,ymax\n1,0,10.5,20,40.5,60,café\n2,5,1,2,4,6\n1,9",
        "frame,id,cx,cy,w,h,label\n0,1,25.5,40,30,40,café\n5,2,2.5,4,3,4\n9,1",
        "frame,t,id,x,y,w,h,l,r,b,name\n0,7,1,10.5,20,30,40,7,7,7,café\n5,7,2,1,2,3,4\n9,7,1",
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, content):
    assert read(content) == MARKS


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,1,1,2,0,4", "empty"),
        ("3,1,1,2,3", "h is blank"),
        ("3,1,1,2,3,four", "'four' in column 6"),
        ("3.5,1,1,2,3,4", "frame must be a whole number"),
        ("-1,1,1,2,3,4", "frame must be a whole number"),
        ("1.000,1,1,2,3,4", "ambiguous"),
        ("3,,1,2,3,4", "id must be a whole number"),
        ("3,1,1,2,3,4e9", "limit"),
        ("3,1,1,2,3,4,red,car", "at most 7 values"),
        ("5,2,9,9,9,9", "line 3 already"),
        ("3,1,1,2,3,4,bus", "both 'café' and 'bus'"),
        ("3,8,,,,", "has no box"),
    ],
)
def test_a_bad_row_is_named_with_its_file_line_and_cause(read, row, cause):
    with pytest.raises(InputError, match=f"boxes.csv, line 5: .*{cause}"):
        read(CLEAN + row)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no boxes"),
        ("frame,id,x,y,w,h\n", "no boxes"),
        ("frame,id,x1,y1,x2\n0,1,1,2,3", "no column for bottom"),
        ("a,b,c,d,e,f\n0,1,1,2,3,4", "line 1: .*no column for frame, id, x, y, w, h among 'a, b, c"),
        ("when,who,x,y,w,h\n0,1,1,2,3,4", "no column for frame, id among"),
        ("frame,id,x,y,w,h\n0,1,0.152,0.363,0.092,0.219", "from 0 to 1"),
        ("1,1,74,99,44,59,1,1,1.0", "mot:FILE"),
        ("1,1,74,99,44,59,0.9", "no header.*seventh column.*mot:FILE"),
        ("0,73,98,44,59,0.9", "no header.*sixth column"),
        ("0,73,98,44,59,0.9,2", "no header.*sixth column"),
        ("0,73,98,44,59,0.9,car", "no header.*sixth column"),
        (CLEAN.replace("café", '"big one'), "line 2: a quotation mark is left open"),
        (CLEAN.replace("café", '"big').replace("3,4,", '3,4,"small'), "line 2: a quotation mark"),
    ],
)
def test_a_file_of_the_wrong_kind_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_the_limits_on_targets_and_on_file_size_hold(read, tmp_path):
    with pytest.raises(InputError, match="limit of 1,000 targets"):
        read("".join(f"0,{id},1,2,3,4\n" for id in range(MAX_TARGETS + 1)))
    in_turn = "".join(f"{id},{id},1,2,3,4\n{id + 1},{id}\n" for id in range(MAX_TARGETS + 1))
    assert len(read(in_turn)) == 2 * (MAX_TARGETS + 1)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_ANNOTATION_BYTES + 1)
    with pytest.raises(InputError, match="limit"):
        read_marks(tmp_path / "huge.csv")


def test_a_label_may_start_with_a_hash_or_have_two_lines(read):
    marks = read('label,frame,id,x,y,w,h\n#7,0,1,1,2,3,4\n# a remark\n"red\nbus",0,2,1,2,3,4\n')
    assert [mark.label for mark in marks] == ["#7", "red\nbus"]
    assert read("label,frame,id,x,y,w,h\n#7,0,1,1,2,3,4")[0].label == "#7"
    assert read(CLEAN + "#3,1,1,2,3,4\n") == MARKS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("label", ["é", "Ã", "ÀÉÎÕÜ ßþ", "“x” – €", "coding: koi8-r é"])
def test_a_short_label_is_decoded_as_it_was_written(read, label, encoding):
    assert read(f"0,1,1,2,3,4,{label}".encode(encoding))[0].label == label


def test_a_label_is_not_saved_as_a_formula(tmp_path):
    write_marks(tmp_path / "a.csv", [Mark(0, 1, Box(1, 2, 3, 4), "=1+1")])
    assert (tmp_path / "a.csv").read_text() == "frame,id,x,y,w,h,label\n0,1,1,2,3,4,'=1+1\n"


@pytest.mark.parametrize(
    "text", ["-1,2.5,3,4", " -1, 2.5 , 3, 4 ", "-1 2.5 3 4", "(-1, 2.5, 3, 4)", "-1;2.5;3;4"]
)
def test_a_box_may_be_typed_in_several_ways(text):
    assert parse_box(text) == (-1, 2.5, 3, 4)


@pytest.mark.parametrize(
    "text", ["", "1,2,3", "1,2,3,4,5", "1,,2,3,4", "a,b,c,d", "1,2,0,4", "1,2,nan,4", "1,2,3,inf"]
)
def test_a_bad_box_is_refused(text):
    with pytest.raises(InputError, match="box"):
        parse_box(text)


cells = st.one_of(
    st.integers(-2, 9).map(str),
    st.floats().map(str),
    st.sampled_from(["", "x", "id", '"', "1,5"]),
    st.text(max_size=4),
)
lines = st.builds(str.join, st.sampled_from([",", ";", "\t", " "]), st.lists(cells, max_size=8))
places, sizes = st.floats(-1e5, 1e5), st.floats(1e-3, 1e5)
labels = st.text(st.sampled_from("ab é,;\"'=-#1.\t|"), max_size=12).map(str.strip)


@fuzz
@given(lines | st.text())
def test_any_text_is_a_usable_box_or_an_input_error(text):
    try:
        box = parse_box(text)
    except InputError:
        return
    assert as_box(box) == box


@fuzz
@given(st.binary() | st.builds(str.__add__, st.sampled_from(["", CLEAN]), st.lists(lines).map("\n".join)))
def test_any_file_gives_usable_marks_or_an_error_that_names_it(read, content):
    try:
        marks = read(content)
    except InputError as error:
        assert "boxes.csv" in str(error)
    else:
        assert all(mark.frame >= 0 and (mark.box is None or as_box(mark.box)) for mark in marks)


@fuzz
@given(st.lists(st.tuples(st.builds(Box, places, places, sizes, sizes), labels), min_size=1, max_size=4))
def test_saved_marks_read_back_exactly(tmp_path_factory, targets):
    marks = [Mark(id, id, box, label) for id, (box, label) in enumerate(targets)]
    marks += [Mark(8, 8, Box(1, 2, 3, 4)), Mark(9, 0, None, marks[0].label)]  # not all from 0 to 1
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    write_marks(path, marks)
    assert read_marks(path) == marks
