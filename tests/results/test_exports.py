"""Each format's origin and its way to say "absent", read back by other people's readers."""

import csv
import io
import json
import os
import shutil
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.media.footage import contents, export, story
from tracker import Box
from tracker.base.errors import InputError, OutputError
from tracker.media.sources import open_source
from tracker.results.answers import TargetResult, TrackedFrame
from tracker.results.formats.exports import parse_output
from tracker.results.measuring.calibration import Calibration
from tracker.results.outputs import OutputPlan

AWKWARD = 'é <b> & "no": $x$ #1'


def test_csv_has_blank_coordinates_while_lost(tmp_path):
    lines = export("csv", tmp_path / "a.csv").read_text().splitlines()
    assert lines[:4] == [
        "frame,time,id,x,y,w,h,cx,cy,confidence,found",
        "10,0.4,1,10.5,20,30,40,25.5,40,0.75,1",
        "11,0.44,1,11.5,20,30,40,26.5,40,0.75,1",
        "11,0.44,7,180,-10,40,30,200,5,1,1",
    ]
    assert lines[4] == "12,0.48,1,,,,,,,0.125,0"
    assert len(lines) == 1 + 6 + 4


def test_doubt_and_angle_are_added_last(tmp_path):
    frames = [
        replace(frame, targets=(replace(frame.targets[0], doubt=frame.index > 10, angle=-12.34567),))
        for frame in story()
    ]
    lines = (
        export("csv", tmp_path / "a", frames, doubt=True, spec="kcf:rotation=true").read_text().splitlines()
    )
    assert [line.split(",")[10:] for line in lines[:4]] == [
        ["found", "doubt", "angle"],
        ["1", "0", "-12.346"],
        ["1", "1", "-12.346"],
        ["0", "1", ""],
    ]
    row = json.loads(
        export("jsonl", tmp_path / "b", frames, spec="kcf:rotation=true").read_text().splitlines()[0]
    )
    assert row["angle"] == -12.346 and "doubt" not in row


def test_motion_is_in_the_rulers_unit_and_blank_where_it_is_not_known(tmp_path):
    calibration = Calibration.parse(ruler="0,0,1,0,1e-6m")
    lines = export("motion", tmp_path / "a", calibration=calibration).read_text().splitlines()
    assert lines[0] == "frame,time,id,x,y,vx,vy,ax,ay,speed,distance,unit,doubt,label"
    assert lines[4] == "12,0.48,1,,,,,,,,,m,0,car"
    numbers = lines[-1].split(",")[:-3]
    assert [float(cell) * 1e6 if cell else None for cell in numbers[3:]] == pytest.approx(
        [30.5, 60, 25, 0, None, None, 25, 5], abs=1e-6
    )


def test_json_lines_hold_the_same_as_the_csv_and_the_label(tmp_path):
    rows = [
        json.loads(line) for line in export("jsonl", tmp_path / "a", story(AWKWARD)).read_text().splitlines()
    ]
    table = csv.DictReader(export("csv", tmp_path / "b").read_text().splitlines())
    assert [row.pop("label") for row in rows][:3] == [AWKWARD, AWKWARD, ""]
    assert rows == [{key: float(text) if text else None for key, text in row.items()} for row in table]
    assert rows[3]["found"] is False


@pytest.mark.parametrize("format", ["csv", "jsonl", "mot", "otb"])
def test_rows_reach_the_file_as_they_come(tmp_path, format):
    with OutputPlan.parse([f"{format}:{tmp_path}/a"]).open(open_source([]), spec="kcf", labels={}) as output:
        assert not (tmp_path / "a").exists()
        output.write(next(story()))
        assert (tmp_path / "a").read_text().count("\n") == 1 + (format == "csv")


def test_otb_counts_from_one_holds_a_lost_box_and_gives_each_target_a_file(tmp_path):
    first = np.loadtxt(export("otb", tmp_path / "run.txt"), delimiter=",")
    assert first.tolist() == [[x, 21, 30, 40] for x in (11.5, 12.5, 12.5, 12.5, 15.5, 16.5)]
    second = np.loadtxt(tmp_path / "run.7.txt", delimiter=",")
    np.testing.assert_array_equal(second, [[np.nan] * 4, *[[181, -9, 40, 30]] * 4, [np.nan] * 4])


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits")
def test_otb_writes_more_targets_than_a_process_may_have_open_files(tmp_path):
    import resource

    image, box = np.zeros((9, 9), np.uint8), Box(0, 0, 4, 4)
    frames = (TrackedFrame(id, 0, image, (TargetResult(box, 1, True, id=id),)) for id in range(300))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        export("otb", tmp_path / "a.txt", frames)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    absent = "NaN,NaN,NaN,NaN\n"
    assert (tmp_path / "a.280.txt").read_text() == absent * 280 + "1,1,4,4\n" + absent * 19


def test_motmetrics_reads_the_boxes_back(tmp_path):
    motmetrics = pytest.importorskip("motmetrics")
    table = motmetrics.io.loadtxt(export("mot", tmp_path / "a.txt"), fmt="mot15-2D")
    read = {key: (row.X, row.Y, row.Width, row.Height, row.Confidence) for key, row in table.iterrows()}
    assert read == {
        (f.index + 1, t.id): (*t.box, t.confidence) for f in story() for t in f.targets if t.found
    }
    assert (tmp_path / "a.txt").read_text().startswith("11,1,11.5,21,30,40,0.75,1,1,-1\n")


@pytest.mark.parametrize("first_id", [0, 1])
def test_trackeval_counts_every_box_as_ground_truth_and_as_results(tmp_path, first_id):
    trackeval = pytest.importorskip("trackeval")
    frames = [replace(f, targets=(replace(f.targets[0], id=first_id), *f.targets[1:])) for f in story()]
    for folder in ("gt", "ours/data"):
        (tmp_path / folder).mkdir(parents=True)
    export("mot", tmp_path / "gt/gt.txt", frames), export("mot", tmp_path / "ours/data/clip.txt", frames)
    config = {"GT_FOLDER": str(tmp_path), "TRACKERS_FOLDER": str(tmp_path), "TRACKERS_TO_EVAL": ["ours"]}
    config |= {"SEQ_INFO": {"clip": 16}, "SKIP_SPLIT_FOL": True, "GT_LOC_FORMAT": "{gt_folder}/gt/gt.txt"}
    reader = trackeval.datasets.MotChallenge2DBox(config)
    data = reader.get_preprocessed_seq_data(reader.get_raw_seq_data("ours", "clip"), "pedestrian")
    scores = trackeval.metrics.CLEAR().eval_sequence(data)
    assert (scores["CLR_TP"], scores["MOTA"], scores["MOTP"]) == pytest.approx((8, 1, 1))
    ids = np.loadtxt(tmp_path / "gt/gt.txt", delimiter=",")[:, 1]
    assert set(ids) == ({1, 7} if first_id else {1, 8})


def test_a_mot_zip_file_holds_the_rows_and_the_names_of_their_classes(tmp_path):
    with zipfile.ZipFile(export("mot", tmp_path / "a.zip", story("red\ncafé"))) as archive:
        assert archive.read("gt/gt.txt").split()[1:3] == [
            b"12,1,11.5,20,30,40,1,2,1",
            b"12,7,180,-10,40,30,1,1,1",
        ]
        assert archive.read("gt/labels.txt").decode() == "object\nred café"


def test_a_rerun_takes_away_the_files_of_targets_that_it_no_longer_has(tmp_path):
    (tmp_path / "a.2024.txt").write_text("mine")
    for format, name in (("otb", "a.txt"), ("mot", "b.txt"), ("otb", "a.3.txt")):
        export(format, tmp_path / name)
    assert {"a.7.txt", "b.labels.txt"} < contents(tmp_path).keys()
    for format, name in (("otb", "a.txt"), ("mot", "b.txt")):
        export(format, tmp_path / name, (replace(frame, targets=frame.targets[:1]) for frame in story("")))
    assert contents(tmp_path).keys() == {"a.txt", "b.txt", "a.2024.txt", "a.3.txt", "a.3.7.txt"}


def test_xml_on_standard_output_is_utf_8_under_a_windows_code_page(monkeypatch):
    monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    export("cvat", "-", story("café 東"))
    assert ElementTree.fromstring(stdout.buffer.getvalue()).find("track").get("label") == "café 東"


def test_a_failing_output_costs_the_others_no_frame(tmp_path, monkeypatch):
    def write(self, frame):
        if frame.index == 12:
            raise OutputError("full")

    monkeypatch.setattr("tracker.results.formats.mot.MotOutput.write", write)
    plan = OutputPlan.parse([f"mot:{tmp_path}/a", tmp_path / "a.xml"])
    with pytest.raises(OutputError), plan.open(open_source([]), spec="kcf", labels={}) as outputs:
        for frame in story():
            outputs.write(frame)
    assert flags(ElementTree.parse(tmp_path / "a.xml").find("track"))[-1] == (12, 1, 1)


def flags(track):
    return [tuple(int(box.get(key)) for key in ("frame", "outside", "keyframe")) for box in track]


def test_every_cvat_box_is_a_keyframe_and_a_gap_starts_with_an_outside_one(tmp_path):
    root = ElementTree.parse(export("cvat", tmp_path / "a.xml", story(AWKWARD + "\x07"))).getroot()
    first, second = root.iter("track")
    assert flags(first) == [(10, 0, 1), (11, 0, 1), (12, 1, 1), (14, 0, 1), (15, 0, 1)]
    assert flags(second) == [(11, 0, 1), (12, 0, 1), (13, 0, 1), (14, 0, 1), (15, 1, 1)]
    assert [first[0].get(key) for key in ("xtl", "ytl", "xbr", "ybr")] == ["10.5", "20", "40.5", "60"]
    assert [name.text for name in root.iter("name")] == [first.get("label"), "object"] == [AWKWARD, "object"]


def test_cvat_tracks_that_stop_before_the_video_does_are_closed(tmp_path):
    root = ElementTree.parse(export("cvat", tmp_path / "a.xml", last=99)).getroot()
    assert [flags(track)[-1] for track in root.iter("track")] == [(16, 1, 1), (15, 1, 1)]
    assert root.findtext("meta/task/stop_frame") == "99"


@pytest.mark.parametrize("format", ["cvat", "mot_seq"])
def test_datumaro_reads_what_is_for_cvat_back(tmp_path, format):
    """Datumaro brings its own OpenCV, so it runs in an environment of its own."""
    if not (os.environ.get("TRACKER_DATUMARO") and shutil.which("uv")):
        pytest.skip("set TRACKER_DATUMARO=1 to let uv download Datumaro")
    script = """
import json, sys, datumaro
data = datumaro.Dataset.import_from(*sys.argv[1:])
print(json.dumps([
    [int(item.attributes.get("frame", item.id)), box.attributes["track_id"], *map(float, box.get_bbox())]
    for item in data for box in item.annotations if not box.attributes.get("outside")
]))
"""
    command = ["uv", "run", "-q", "--no-project", "--isolated", "--with", "datumaro", "python", "-c", script]
    if format == "cvat":
        path, first = export("cvat", tmp_path / "a.xml"), 0
    else:
        path, first = tmp_path / "unpacked", 1
        shutil.unpack_archive(export("mot", tmp_path / "a.zip"), path)
    done = subprocess.run([*command, path, format], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert sorted(json.loads(done.stdout)) == [
        [f.index + first, t.id, *t.box] for f in story() for t in f.targets if t.found
    ]


def test_supervision_reads_the_yolo_set_back_without_the_frames_where_a_target_is_lost(tmp_path):
    supervision = pytest.importorskip("supervision")
    folder = export("yolo", tmp_path / "set", story(AWKWARD))
    data = supervision.DetectionDataset.from_yolo(
        *(str(folder / name) for name in ("images", "labels", "data.yaml"))
    )
    assert data.classes == ["object", AWKWARD]
    read = {Path(path).stem: (image, boxes) for path, image, boxes in data}
    assert sorted(read) == [f"frame_0000{index}" for index in (10, 11, 14, 15)]
    image, boxes = read["frame_000011"]
    assert image.mean() == pytest.approx(110, abs=1)
    assert boxes.class_id.tolist() == [1, 0]
    np.testing.assert_allclose(boxes.xyxy, [[11.5, 20, 41.5, 60], [180, 0, 200, 20]], atol=1e-3)


def test_a_new_yolo_export_leaves_no_frame_of_the_old_one(tmp_path):
    export("yolo", tmp_path)
    deep = TrackedFrame(
        3, 0, np.full((8, 8), 999, np.uint16), (TargetResult(Box(0, 0, 4, 4), 1, True, id=1),)
    )
    export("yolo", tmp_path, [deep])
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["frame_000003.png", "frame_000003.txt"]


def test_a_new_yolo_export_keeps_a_corrected_label_with_its_image_and_leaves_added_files(tmp_path, caplog):
    export("yolo", tmp_path)
    (tmp_path / "labels/frame_000011.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    (tmp_path / "labels/frame_000003.json").write_text("{}")
    export("yolo", tmp_path)
    kept = sorted(path.name for path in (tmp_path / "kept-1").rglob("*.*"))
    assert kept == ["data.yaml", "frame_000011.jpg", "frame_000011.txt"]
    assert (tmp_path / "kept-1/labels/frame_000011.txt").read_text() == "0 0.5 0.5 0.1 0.1\n"
    assert (tmp_path / "labels/frame_000003.json").read_text() == "{}"
    assert len(list(tmp_path.glob("images/*"))) == len(list(tmp_path.glob("labels/*.txt"))) == 4
    assert sum("kept in" in message for message in caplog.messages) == 1


def test_someone_elses_yolo_set_is_left_alone(tmp_path):
    (tmp_path / "data.yaml").write_text("names: [cat]")
    with pytest.raises(OutputError, match="another data set"):
        export("yolo", tmp_path)
    assert (tmp_path / "data.yaml").read_text() == "names: [cat]"


@pytest.mark.parametrize(
    ("text", "format", "path"),
    [
        ("a.CSV", "csv", "a.CSV"),
        ("-", "jsonl", "-"),
        ("csv:-", "csv", "-"),
        ("MOT:a:b.txt", "mot", "a:b.txt"),
        ("C:\\runs\\a.xml", "cvat", "C:\\runs\\a.xml"),
        ("run-12:30.txt", "otb", "run-12:30.txt"),
    ],
)
def test_the_format_comes_from_the_prefix_or_the_suffix(text, format, path):
    assert parse_output(text) == (format, Path(path))


@pytest.mark.parametrize("text", ["a.json", "voc:a.csv", "tracks", "", "csv:"])
def test_an_unknown_format_is_refused(text):
    with pytest.raises(InputError, match="output"):
        parse_output(text)
