import codecs

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tracker.base.errors import InputError, SourceError
from tracker.base.limits import MAX_ANNOTATION_BYTES
from tracker.media.annotations import read_ground_truth

CLEAN = "1.5,2,30,40\n5,-6,70,80\n"
CORNERS = "1.5,2,31.5,42\n5,-6,75,74\n"
BOXES = [[1.5, 2, 30, 40], [5, -6, 70, 80]]
fuzz = settings(
    max_examples=300,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "truth.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_ground_truth(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.strip(),
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-32"),
        ("Größe\n" + CLEAN).encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n  \n,,,\n"),
        CLEAN.replace("\n", ",\n"),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", " ", "   ", ", ", ",\t", " ; ", "|")),
        CLEAN.replace(",", ";").replace(".", ","),
        "1.5,2,30,40\n5\t-6\t70\t80\n",
        '"1.5","2","30","40"\n"5","-6","7e1","80.0"\n',
        "sep=,\nA title,,,\n\nX, Y, Width (px), Height (px)\npx,px,px,px\n" + CLEAN,
        "```csv\n# made in 2025\n" + CLEAN + "# the end\n```\n",
        "links,oben,breite,höhe\n" + CLEAN,
        "h,w,y,x,note\n40,30,2,1.5,a;b\n80,70,-6,5\n",
        "frame,x,y,w,h\n7,1.5,2,30,40\n8,5,-6,70,80\n",
        "# x1,y1,x2,y2\n1.5,2,31.5,42\n5,-6,75,74\n",
        "cx,cy,w,h\n16.5,22,30,40\n40,34,70,80\n",
        *(f"{names}\n{CORNERS}" for names in ("l,t,r,b", "min_x,min_y,max_x,max_y", "x0,y0,x1,y1")),
        *(f"{names}\n{CORNERS}" for names in ("x1 y1 x2 y2", "# format: x1, y1, x2, y2 in pixels")),
        "# x1 y1 x2 y2\n" + CORNERS.replace(",", " "),
        "# boxes are x y w h in pixels\n" + CLEAN,
        "Ground truth for the balloon clip\n" + CLEAN.replace(",", " "),
        "fps,30\nbbox_left,bbox_top,bbox_width,bbox_height\n" + CLEAN,
        "#,x,y,w,h\n1,1.5,2,30,40\n2,5,-6,70,80\n",
        "file,width,height,xmin,ymin,xmax,ymax\na.jpg,480,270,1.5,2,31.5,42\nb.jpg,480,270,5,-6,75,74\n",
        "width,height,box_x,box_y,box_width,box_height\n480,270,1.5,2,30,40\n480,270,5,-6,70,80\n",
        "width,height,roi_x,roi_y,roi_w,roi_h\n480,270,1.5,2,30,40\n480,270,5,-6,70,80\n",
        "x,y,w,h,gt_x,gt_y,gt_w,gt_h\n1.5,2,30,40,9,9,9,9\n5,-6,70,80,9,9,9,9\n",
        "The object on the left of the road\n" + CLEAN.replace(",", " "),
        "x,y,w,h,x2,y2\n1.5,2,30,40,30.5,41\n5,-6,70,80,74,73\n",
        "x (centre),y (centre),w,h\n16.5,22,30,40\n40,34,70,80\n",
        "1,1.5,2,30,40,0\n2,5,-6,70,80,0\n",
        "10,2,31.5,9,20,42,1.5,30\n5,-6,70,80\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    assert read(content).tolist() == BOXES


@pytest.mark.parametrize(
    "row", ["NaN,NaN,NaN,NaN", "nan", "n/a,n/a,n/a,n/a", "#N/A,#N/A,#N/A,#N/A", "-1,-1,-1,-1", "0"]
)
def test_an_absent_target_keeps_its_row(read, row):
    absent = [np.nan] * 4
    np.testing.assert_array_equal(read(f"{row}\n{CLEAN}{row}\n"), [absent, *BOXES, absent])


def test_tlp_marks_an_absent_target_in_its_sixth_column(read):
    np.testing.assert_array_equal(read("1,1.5,2,30,40,0\n2,1,1,9,9,1\n"), [BOXES[0], [np.nan] * 4])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,2,3", "found 3"),
        ("0,1,2,3,4", "found 5"),
        ("1,two,3,4", "'two' in column 2"),
        ("#DIV/0!,2,3,4", "'#DIV/0!' in column 1"),
        ("1,,3,4", "column 2 has no number"),
        ("1,2,inf,4", "'inf' in column 3"),
        ("1,2,1e999,4", "too large"),
        ("1,2,1e7,4", "past the limit"),
        ("1,2,-3,4", "negative size"),
        ('1,2,"1,300",4', "ambiguous"),
        ("m1,2,3,4,0,12", "mask"),
    ],
)
@pytest.mark.parametrize(("before", "line"), [("", 1), (CLEAN + "\n", 4)])
def test_a_bad_row_is_refused_with_the_file_the_line_and_the_cause(read, row, cause, before, line):
    with pytest.raises(InputError, match=rf"truth\.txt, line {line}: .*{cause}"):
        read(f"{before}{row}\n{CLEAN}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no boxes"),
        ("x,y,w,h\n", "holds no boxes"),
        ("frame,x,y,w\n" + CLEAN, "line 1: the header has no column for h"),
        ("x,y,w,h,left\n" + CLEAN, "line 1: the header has two columns for x"),
        ("x,y,w,h\n1,5,2,30,40\n", "line 2: 5 values stand under a header of 4"),
        ("frame,x,y,w,h\n0,1,2,3,4\n2,1,2,3,4\n", "line 3: the frame numbers must rise by 1"),
        ("1,5;2;1.300;4\n", "line 1: '1.300' in column 3 is ambiguous"),
        ("a,b,c,d\n" + CLEAN, "line 1: the header has no column for x, y, w, h among 'a, b, c, d'"),
        ("# a,b,c,d\n" + CLEAN, "line 1: the header has no column"),
        ("x,y,xx,yy\n" + CLEAN, "line 1: the header has no column for w, h"),
        ("x (%),y (%),w (%),h (%)\n" + CLEAN, "line 1: the header has no column"),
        ("x,y,w,h,x2,y2\n1,2,3,4,50,60\n", "line 2: the width and height disagree with the corners"),
        ("width,height,xmin,ymin,xmax\n480,270,1,2,30\n", "line 2: the width and height disagree"),
        ("0.152,0.363,0.092,0.219\n", "from 0 to 1"),
        ("0,1,73,98,44,59\n1,1,73,98,44,59\n", "found 6"),
        (b"PK\x03\x04\x00\x00", "is not text"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    with pytest.raises(SourceError, match="cannot read"):
        read_ground_truth(tmp_path / "truth.txt")
    with (tmp_path / "truth.txt").open("wb") as file:
        file.truncate(MAX_ANNOTATION_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        read_ground_truth(tmp_path / "truth.txt")


CELLS = st.sampled_from(
    ["1", "2.5", "-3", "1,5", "1e400", "nan", "inf", "", "x", "y", "w", "h", "frame", '"', "#", "٣", "²"]
)
ROWS = st.builds(str.join, st.sampled_from(",;\t |"), st.lists(CELLS, max_size=9))


@fuzz
@given(content=st.binary(max_size=60) | st.text(max_size=60) | st.lists(ROWS, max_size=5).map("\n".join))
def test_any_content_gives_sound_boxes_or_names_the_file(read, content):
    try:
        boxes = read(content)
    except InputError as error:
        assert "truth.txt" in str(error)
    else:
        present = boxes[~np.isnan(boxes).all(axis=1)]
        assert boxes.shape[1] == 4
        assert np.isfinite(present).all()
        assert (present[:, 2:] >= 0).all()


@fuzz
@given(
    boxes=st.lists(
        st.tuples(*[st.floats(-1e5, 1e5)] * 2, *[st.floats(0, 1e5)] * 2) | st.just((np.nan,) * 4),
        min_size=1,
        max_size=6,
    ),
    separator=st.sampled_from([",", ";", "\t", " ", ", "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    header=st.booleans(),
)
def test_any_boxes_in_any_dialect_read_back_exactly(read, boxes, separator, line_end, encoding, header):
    boxes = [*boxes, (1, 2, 3, 4)]  # not all from 0 to 1
    rows = ["xywh"] * header + [map(repr, box) for box in boxes]
    np.testing.assert_array_equal(read(line_end.join(map(separator.join, rows)).encode(encoding)), boxes)


def test_a_spreadsheets_total_is_not_a_box_but_a_target_may_have_that_name(tmp_path):
    path, rows = tmp_path / "truth.csv", "name,x,y,w,h\na,10,20,30,40\nb,12,22,30,40\n"
    path.write_text(rows + "Total,22,42,60,80\n")
    with pytest.raises(InputError, match="line 4: this row is the total"):
        read_ground_truth(path)
    path.write_text(rows + "Total,22,24,30,40\n")
    assert read_ground_truth(path)[-1].tolist() == [22, 24, 30, 40]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("{},73,98,44,59,1", "absent from every frame"), ("{},1,73,98,44,59,1,2", "not a polygon")],
)
def test_as_many_columns_as_a_known_format_has_do_not_make_it_one(read, row, cause):
    with pytest.raises(InputError, match=f"no header.*{cause}"):
        read("\n".join(map(row.format, range(1, 5))))


def test_a_polygon_may_move_by_a_pixel_a_frame(read):
    text = "\n".join(f"{x},2,{x + 30},2,{x + 30},42,{x},42" for x in range(1, 5))
    assert read(text).tolist() == [[x, 2, 30, 40] for x in range(1, 5)]
