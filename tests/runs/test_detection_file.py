"""A detector's file gives the boxes that it means, or a refusal that names the cause."""

import numpy as np
import pytest
import supervision

from tracker.base.errors import InputError
from tracker.runs.finding.detectionfile import from_file

# Frame, box, score, class and its name.
TRUTH = [
    (0, (73.5, 98, 44, 59), 0.9, 2, "car"),
    (0, (200, 20, 30, 70), 0.5, 0, "person"),
    (2, (75, 99, 44, 59), 0.75, 2, "car"),
]
BOX = "\"{{'x1': {x}, 'y1': {y}, 'x2': {r}, 'y2': {b}}}\""


def written(header, row):
    lines = [header] * bool(header)
    for index, (f, (x, y, w, h), s, c, n) in enumerate(TRUTH):
        values = {"i": index, "f": f, "x": x, "y": y, "w": w, "h": h, "s": s, "c": c, "n": n}
        values |= {"r": x + w, "b": y + h, "cx": x + w / 2, "cy": y + h / 2}
        lines.append(row.format(**values, F=f + 1, X=x + 1, Y=y + 1, I=index + 1))
    return "\n".join(lines) + "\n"


@pytest.fixture
def read(tmp_path):
    def read(text, frames=10):
        (tmp_path / "a.csv").write_text(text)
        look, _ = from_file(tmp_path / "a.csv", frames, (320, 240))
        found = {index: look(index, None) for index in range(frames)}
        return [
            (index, tuple(box), score, label)
            for index, one in found.items()
            if one
            for box, score, label in zip(one.boxes.tolist(), one.scores, one.labels, strict=True)
        ]

    return read


def expected(scored=True, label="{n}"):
    return [(f, box, s if scored else 1, label.format(c=c, n=n)) for f, box, s, c, n in TRUTH]


@pytest.mark.parametrize(
    ("header", "row", "label"),
    [
        ("frame,xmin,ymin,xmax,ymax,confidence,class,name", "{f},{x},{y},{r},{b},{s},{c},{n}", "{n}"),
        (",xmin,ymin,xmax,ymax,confidence,class,name,frame", "{i},{x},{y},{r},{b},{s},{c},{n},{f}", "{n}"),
        (
            "Unnamed: 0,frame,xcenter,ycenter,width,height,conf,cls",
            "{i},{f}.0,{cx},{cy},{w},{h},{s},{c}.0",
            "{c}",
        ),
        ("name,class,confidence,box,frame", "{n},{c},{s}," + BOX + ",{f}", "{n}"),
        (",frame,name,class,confidence,box,track_id", "{i},{f},{n},{c},{s}," + BOX + ",{I}", "{n}"),
        ("frame,name,class,confidence,box.x1,box.y1,box.x2,box.y2", "{f},{n},{c},{s},{x},{y},{r},{b}", "{n}"),
        ("frame,class,x,y,w,h,score", "{f},{c},{x},{y},{w},{h},{s}", "{c}"),
        (
            "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z",
            "{F},-1.0,{X},{Y},{w},{h},{s},-1,-1,-1",
            "",
        ),
        ("# frame x y w h score", "{f} {x} {y} {w} {h} {s}", ""),
        ("", "{F},-1,{X},{Y},{w},{h},{s},-1,-1,-1", ""),
        ("", "{F},-1,{X},{Y},{w},{h},{s},-3.7,-7.1,0", ""),
        ("", "{F},-1,{X},{Y},{w},{h},{s}", ""),
        ("", "{F:.2f},-1.00,{X},{Y},{w},{h},{s}", ""),
        ("", "{F:.18e} -1.0e+00 {X:.18e} {Y:.18e} {w:.18e} {h:.18e} {s:.18e}", ""),
        ("", "{f:06},-1,{x},{y},{w},{h},{s},-1,-1,-1", ""),
        ("", "{F},{I},{X},{Y},{w},{h},{s},-1,-1,-1", ""),
        ("", "{f},{x},{y},{w},{h},{s}", ""),
        ("", "{f},{x},{y},{w},{h},{s},{c}", "{c}"),
        ("", "{f},{x},{y},{w},{h},{s},{n}", "{n}"),
        ("", "{f},{n},{s},{x},{y},{w},{h}", "{n}"),
    ],
)
def test_files_as_detectors_write_them(read, header, row, label):
    assert read(written(header, row)) == expected(label=label)


@pytest.mark.parametrize(
    "row", ["{f},{x},{y},{w},{h}", "{F},-1.00,{X},{Y},{w},{h}", "{F},-1,{X},{Y},{w},{h},-1"]
)
def test_a_file_without_scores_is_sure_of_every_box(read, row):
    assert read(written("", row)) == expected(scored=False, label="")


def test_the_file_that_supervision_writes(read, tmp_path):
    with supervision.CSVSink(str(tmp_path / "sink.csv")) as sink:
        for frame, (x, y, w, h), score, number, name in TRUTH:
            found = supervision.Detections(
                np.array([[x, y, x + w, y + h]]),
                confidence=np.array([score]),
                class_id=np.array([number]),
                data={"class_name": np.array([name])},
            )
            sink.append(found, {"frame_index": frame})
    assert read((tmp_path / "sink.csv").read_text()) == expected()


def test_the_ignored_rows_of_ground_truth_are_no_detections(read):
    text = written("", "{F},{I},{X},{Y},{w},{h},1,1,0.5") + "3,9,5,5,9,9,0,7,1\n"
    assert read(text) == expected(scored=False, label="")


def test_an_objects_class_is_its_label(read):
    assert read(written("frame,object_class,score,x,y,w,h", "{f},{n},{s},{x},{y},{w},{h}")) == expected()


def test_a_header_may_come_again_and_rows_in_any_order(read):
    header, *rows = written("frame,x,y,w,h,score,name", "{f},{x},{y},{w},{h},{s},{n}").split()
    assert read("\n".join([header, rows[2], header, "# more", *rows[:2], "5", "6,9,9,0,9"])) == expected()


def test_frames_that_end_just_past_the_video_count_from_1(read):
    assert read(written("frame,x,y,w,h,score", "{F},{x},{y},{w},{h},{s}"), frames=3) == expected(label="")


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("", "{f},{c},{x},{y},{w},{h}", "no header.*which columns are the box"),
        ("", "{f},{c},{x},{y},{w},{h},{s}", "no header.*which columns are the box"),
        ("", "{f},{x},{y},{w},{h},{c},{s}", "no header.*which columns are the box"),
        ("", "{f},{c},{x},{y},{w},{h},{s},7,7", "no header.*which columns are the box"),
        ("", "{x},{y},{r},{b},{s},{c}", "no header.*which columns are the box"),
        ("", "{y},{x},{w},{h},{F}", "no header.*first column"),
        ("", "{f},{x},{y},{r},{b},{s}", "no header.*two corners"),
        ("", "{F},-1,{X},{Y},{r},{b},{s},-1,-1,-1", "no header.*two corners"),
        ("", "{c} 0.5 0.5 0.1 0.2 {s}", "from 0 to 1"),
        ("time,frame,count", "12:00:0{i},{f},3", "only 3 columns"),
        ("xmin,ymin,xmax,ymax,confidence,class,name", "{x},{y},{r},{b},{s},{c},{n}", "no column for frame"),
        ("frame,x,y,w,h,score", "{i},{f},{x},{y},{w},{h},{s}", "line 2: expected at most 6 values"),
        ("frame,x1,y1,x2,y2", "{f},{x},{y},{w},{h}", "negative size"),
        ("frame,x,y,w,h", "{s},{x},{y},{w},{h}", "line 2: the frame must be a whole number"),
        ("frame,x,y,w,h", "{f},{x},{y},{w},tensor({h})", "line 2: 'tensor.*not a plain number"),
        ("frame,x,y,w,h", "{f},{x},,{w},{h}", "line 2: .*y is blank"),
    ],
)
def test_what_is_not_certain_is_refused_with_the_cause(read, header, row, cause):
    with pytest.raises(InputError, match=rf"a\.csv.*{cause}"):
        read(written(header, row))


def test_a_long_file_is_read_to_its_end_and_a_late_slip_is_named(read):
    text = "".join(f"{row // 100},{row % 100},20,30,10,0.5,class{row // 6000}\n" for row in range(12_000))
    found = read(text, frames=120)
    assert len(found) == 12_000 and found[-1] == (119, (99, 20, 30, 10), 0.5, "class1")
    with pytest.raises(InputError, match="line 12001: '2o' in column 3"):
        read(text + "119,9,2o,30,10,0.5,car", frames=120)
