"""A user's own detector: an ONNX model, a function by its name, or a folder of YOLO labels."""

import numpy as np
import pytest

from tests.media.footage import encode
from tests.runs.clips import SIZE, frames, true_box, write_images
from tracker import Project, TrackerError
from tracker.results.table import overlaps
from tracker.runs.finding.finders import Finder
from tracker.runs.finding.yolo import Yolo

# A picture of 160x120 is doubled in an input of 320x320, and lies 40 pixels below its top.
CAR, PERSON = (100, 140, 160, 180), (200, 60, 220, 120)  # Corners in the input.
NOTES = {"names": "{0: 'person', 1: 'car', 2: 'truck'}", "imgsz": "[320, 320]", "task": "detect"}


def model(path, *, end_to_end=False, notes=NOTES):
    """It always sees a person, and a car that may also be a truck."""
    onnx = pytest.importorskip("onnx")
    seen = [(*CAR, 0.9, 1), (*np.add(CAR, 1), 0.6, 2), (*PERSON, 0.5, 0), (10, 50, 30, 70, 0.1, 0)]
    output = np.zeros((300, 6) if end_to_end else (7, 2100), np.float32)
    for place, (left, top, right, bottom, score, number) in enumerate(seen):
        if end_to_end:
            output[place] = seen[place]
        else:
            output[:4, place] = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
            output[4 + number, place] = score
    helper, kind = onnx.helper, onnx.TensorProto.FLOAT
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["output0"], value=onnx.numpy_helper.from_array(output[None]))],
        "yolo",
        [helper.make_tensor_value_info("images", kind, [1, 3, 320, 320])],
        [helper.make_tensor_value_info("output0", kind, [1, *output.shape])],
    )
    made = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    helper.set_model_props(made, notes)
    onnx.save(made, path)
    return path


def labels_of(project):
    return sorted(target.label for target in project.snapshot().edits.targets.values())


@pytest.mark.parametrize("end_to_end", [False, True])
def test_both_layouts_give_one_box_for_each_object_on_the_picture(tmp_path, end_to_end):
    found = Yolo(model(tmp_path / "a.onnx", end_to_end=end_to_end))(frames(1)[0])
    assert found.labels == ("car", "person")
    np.testing.assert_allclose(found.boxes, [(50, 50, 30, 20), (100, 10, 10, 30)])
    np.testing.assert_allclose(found.scores, (0.9, 0.5))


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({}, ["car", "person"]),
        ({"classes": ["truck"]}, ["truck"]),
        ({"label": "car"}, ["car"]),
        ({"label": "x"}, ["x", "x"]),
    ],
)
def test_a_models_classes_can_be_chosen(tmp_path, options, labels):
    project = Project(frames(1) * 20, "fast")
    project.find(model(tmp_path / "a.onnx"), **options)
    assert labels_of(project) == labels


def test_what_cannot_be_run_is_refused_with_its_cause(tmp_path):
    (tmp_path / "text.onnx").write_text("hello")
    for finder, options, cause in [
        (tmp_path / "text.onnx", {}, "not an ONNX model"),
        (model(tmp_path / "bare.onnx", notes={}), {}, "lacks the class names"),
        (model(tmp_path / "turned.onnx", notes=NOTES | {"task": "obb"}), {}, "upright boxes"),
        (model(tmp_path / "a.onnx"), {"classes": ["cars"]}, "no class 'cars'.*'car', 'truck'"),
        ("my best.pt", {}, "yolo export model='my best.pt' format=onnx"),
        ("no_such_module:detect", {}, "cannot load"),
    ]:
        with pytest.raises(TrackerError, match=cause):
            Project(frames(3)).find(finder, **options)


def test_a_function_is_found_by_its_name_and_a_change_to_its_file_is_another_search(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "own_square_detector.py").write_text(
        "def detect(frame):\n    return [(20, 30, 24, 24)]\n"
    )
    assert Project(frames(1) * 12, "fast").find("own_square_detector:detect") == [1]
    key = Finder.of("own_square_detector:detect").key("fast")
    file.write_text(file.read_text().replace("20", "21"))
    assert Finder.of("own_square_detector:detect").key("fast") != key


def test_a_run_that_hides_looks_at_every_frame(tmp_path):
    path = str(model(tmp_path / "a.onnx"))
    assert [Finder.all_of([path], None, None, hiding=hiding)[0].step for hiding in (False, True)] == [5, 1]


def write_labels(folder, name, line="1 {} {} {} {} 0.9"):
    folder.mkdir()
    for frame in range(30):
        box = true_box(frame)
        (folder / name(frame)).write_text(
            line.format(*np.divide((*box.center, box.w, box.h), SIZE * 2)) + "\r\n"
        )
    return folder


@pytest.mark.parametrize(
    ("is_video", "name"),
    [
        (True, lambda n: f"clip_{n + 1}.txt"),
        (True, lambda n: f"frame_{n:06}.txt"),
        (False, lambda n: f"{n:04}.txt"),
    ],
)
def test_label_files_are_matched_to_their_frames(tmp_path, is_video, name):
    source = encode(tmp_path / "clip.mp4", frames(40)) if is_video else write_images(tmp_path / "clip", 40)
    folder = write_labels(tmp_path / "labels", name)
    (tmp_path / "data.yaml").write_text("names: {0: ball, 1: square}")
    project = Project(source, "fast")
    assert project.find(folder) == [1] and labels_of(project) == ["square"]
    _, rows = project.snapshot().path(1)
    assert overlaps(rows[:30], np.array([true_box(frame) for frame in range(30)], float)).mean() > 0.93


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        (lambda n: f"shot{n + 3}.txt", "1 {} {} {} {}", "from 0 or 1"),
        (lambda n: f"clip_{n + 20}.txt", "1 {} {} {} {}", "past the video"),
        (lambda n: f"clip_{n + 1}.txt", "1 40 50 24 24", "line 1: expected"),
        (lambda n: f"clip_{n + 1}.txt", "1 {0} {1} {2} {3} {0} {1} {2} {3}", "line 1: expected"),
    ],
)
def test_label_files_that_could_be_misread_are_refused(tmp_path, name, line, cause):
    with pytest.raises(TrackerError, match=cause):
        Project(encode(tmp_path / "clip.mp4", frames(40))).find(write_labels(tmp_path / "labels", name, line))
