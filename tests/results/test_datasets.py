"""COCO, and the choice and split of frames that it shares with YOLO."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.media import footage
from tests.media.footage import story
from tracker.base.errors import InputError, OutputError
from tracker.media.images import read_image
from tracker.media.sources import open_source
from tracker.results.formats.options import ExportOptions
from tracker.results.outputs import OutputPlan


def export(format, path, frames=None, **options):
    return footage.export(format, path, story('é "car"') if frames is None else frames, **options)


def coco(path):
    return pytest.importorskip("pycocotools.coco").COCO(path)


def numbers(paths):
    return sorted(int(Path(path).stem[-6:]) for path in paths)


def contents(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*"))


def test_pycocotools_reads_the_set_back_and_scores_its_own_boxes_as_perfect(tmp_path):
    truth = coco(export("coco", tmp_path) / "annotations.json")
    assert numbers(image["file_name"] for image in truth.imgs.values()) == [10, 11, 14, 15]
    image = truth.imgs[12]
    picture = read_image(tmp_path / "images" / image["file_name"])
    assert (picture.shape[:2], picture.mean()) == (
        (image["height"], image["width"]),
        pytest.approx(110, abs=1),
    )
    assert [
        (truth.cats[box["category_id"]]["name"], box["track_id"], box["bbox"], box["area"])
        for box in truth.imgToAnns[12]
    ] == [('é "car"', 1, [11.5, 20, 30, 40], 1200), ("object", 7, [180, 0, 20, 20], 400)]
    found = truth.loadRes([box | {"score": 1} for box in truth.anns.values()])
    scores = pytest.importorskip("pycocotools.cocoeval").COCOeval(truth, found, "bbox")
    for step in (scores.evaluate, scores.accumulate, scores.summarize):
        step()
    assert scores.stats[0] == pytest.approx(1)


@pytest.mark.parametrize(("split", "train"), [(0.5, [10, 11]), (0.01, [10, 11, 14]), (0.99, [10])])
def test_the_last_share_is_held_out(tmp_path, split, train):
    supervision = pytest.importorskip("supervision")
    yolo, folder = (export(format, tmp_path / format, split=split) for format in ("yolo", "coco"))
    assert "train: images/train\nval: images/val\n" in (yolo / "data.yaml").read_text("utf-8")
    for part, frames in (("train", train), ("val", [10, 11, 14, 15][len(train) :])):
        places = (f"images/{part}", f"labels/{part}", "data.yaml")
        data = supervision.DetectionDataset.from_yolo(*(str(yolo / place) for place in places))
        assert numbers(path for path, _, boxes in data if len(boxes)) == frames
        data = coco(folder / f"{part}.json")
        assert numbers(data.imgs[id]["file_name"] for id in data.imgToAnns) == frames
        assert len(data.imgs) == len(frames) and len(data.cats) == 2


@pytest.mark.parametrize("format", ["yolo", "coco"])
def test_every_nth_frame_is_taken(tmp_path, format):
    assert numbers(export(format, tmp_path, every=5).glob("images/*")) == [10, 15]


@pytest.mark.parametrize("format", ["yolo", "coco"])
@pytest.mark.parametrize(("first", "second"), [(0, 0.5), (0.5, 0), (0.75, 0.25)])
def test_a_new_split_leaves_nothing_of_the_old_one(tmp_path, format, first, second):
    export(format, tmp_path / "a", split=first)
    again, fresh = (export(format, tmp_path / name, split=second, every=2) for name in "ab")
    assert contents(again) == contents(fresh)


@pytest.mark.parametrize(("format", "name"), [("yolo", "a"), ("coco", "a"), ("coco", "a.json")])
def test_an_empty_set_is_written_with_a_warning(tmp_path, caplog, format, name):
    assert export(format, tmp_path / name, every=12).exists()
    assert "is empty" in caplog.text


def test_a_json_file_gets_the_annotations_alone(tmp_path):
    assert len(coco(export("coco", tmp_path / "a.json")).anns) == 6
    export("coco", tmp_path / "b.json", split=0.5)
    assert contents(tmp_path) == ["a.json", "b.train.json", "b.val.json"]


def test_edited_annotations_are_kept_and_a_run_without_a_box_changes_nothing(tmp_path):
    index = export("coco", tmp_path) / "annotations.json"
    edited = json.dumps(json.loads(index.read_text()) | {"annotations": []}, indent=4)
    index.write_text(edited)
    export("coco", tmp_path, [])
    assert index.read_text() == edited
    export("coco", tmp_path)
    assert (tmp_path / "kept-1/annotations.json").read_text() == edited


def test_a_folder_holds_one_data_set(tmp_path):
    with pytest.raises(OutputError, match="two outputs"), open_source([]) as source:
        OutputPlan.parse([f"yolo:{tmp_path}", f"coco:{tmp_path}"]).open(source, spec="kcf", labels={})
    with pytest.raises(OutputError, match="another data set"):
        export("coco", export("yolo", tmp_path))


@pytest.mark.parametrize("options", [{"every": 0}, {"every": 1.5}, {"split": 1}, {"split": float("nan")}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        ExportOptions(**options)


def test_class_numbers_do_not_depend_on_which_frames_are_exported(tmp_path):
    labels = {1: "zebra", 7: "", 9: "ant"}
    for name, frames in (
        ("all", story("zebra")),
        ("late", [replace(f, targets=f.targets[1:]) for f in story("zebra")]),
    ):
        frames = list(frames)
        folder = export("yolo", tmp_path / name, frames, labels=labels)
        assert yaml.safe_load((folder / "data.yaml").read_bytes())["names"] == ["ant", "object", "zebra"]
        assert (folder / "labels/frame_000011.txt").read_text().splitlines()[-1].startswith("1 ")
        truth = coco(export("coco", tmp_path / f"{name}.json", frames, labels=labels))
        assert {box["category_id"] for box in truth.anns.values() if box["track_id"] == 7} == {2}


@pytest.mark.parametrize("label", ["no\u00a0parking", "می\u200cخواهم", "👩\u200d🔬", "no", "1", "a: b\n\x1b"])
def test_a_label_reads_back_from_data_yaml_as_it_was(tmp_path, label):
    index = yaml.safe_load((export("yolo", tmp_path, story(label)) / "data.yaml").read_bytes())
    assert set(index["names"]) == {label, "object"}


@pytest.mark.parametrize("format", ["yolo", "coco"])
def test_deep_pictures_are_visible_to_a_loader_that_takes_eight_bits(tmp_path, format):
    dim = np.linspace(400, 2400, 100 * 200).reshape(100, 200).astype(np.uint16)
    export(format, tmp_path, [replace(next(story()), image=dim)])
    loaded = footage.cv2.imread(str(tmp_path / "images/frame_000010.png"))
    assert (loaded.min(), loaded.mean(), loaded.max()) == pytest.approx((0, 127, 255), abs=3)


@pytest.mark.parametrize("format", ["yolo", "coco"])
def test_a_copy_of_a_set_is_replaced_with_nothing_set_aside(tmp_path, caplog, format):
    shutil.copytree(export(format, tmp_path / "a"), tmp_path / "b", copy_function=shutil.copyfile)
    assert contents(export(format, tmp_path / "b", every=2)) == contents(
        export(format, tmp_path / "c", every=2)
    )
    (tmp_path / "a/.tracker-outputs").unlink()
    export(format, tmp_path / "a")
    assert all("the data set leaves out" in message for message in caplog.messages)


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(("split", "caches"), [(0, ["labels"]), (0.5, ["labels/train", "labels/val"])])
def test_ultralytics_caches_go_with_the_labels_that_they_were_made_from(
    tmp_path, monkeypatch, split, caches, inside
):
    folder = export("yolo", tmp_path / "set", split=split)
    fresh = contents(folder)
    for name in [*caches, "mine"]:
        (folder / f"{name}.cache").write_text("the old boxes")
    monkeypatch.chdir(folder if inside else tmp_path)
    assert contents(export("yolo", folder, split=split)) == sorted([*fresh, "mine.cache"])


def test_ultralytics_copy_of_an_image_is_set_aside_with_a_new_export(tmp_path):
    (export("yolo", tmp_path) / "images/frame_000010.npy").write_text("the old picture")
    arrays = [name for name in contents(export("yolo", tmp_path)) if name.endswith(".npy")]
    assert arrays == ["kept-1/images/frame_000010.npy"]


@pytest.mark.parametrize("way", ["in one step", "by two renames", "from inside"])
def test_the_users_files_and_edits_outlast_the_swap(tmp_path, monkeypatch, way):
    folder = export("yolo", tmp_path / "set")
    (folder / ".git/refs").mkdir(parents=True)
    for name in ("notes.md", "images/mine.png", "labels/frame_000011.txt"):
        (folder / name).write_text("mine")
    if way == "by two renames":
        monkeypatch.setattr("tracker.base.files.moving.exchange", lambda *names: False)
    monkeypatch.chdir(folder if way == "from inside" else tmp_path)
    export("yolo", folder, every=5)
    found, fresh = (footage.contents(each) for each in (folder, export("yolo", tmp_path / "fresh", every=5)))
    mine = {name for name, content in found.items() if content == b"mine"}
    assert mine == {"notes.md", "images/mine.png", "kept-1/labels/frame_000011.txt"}
    assert found.keys() - mine - fresh.keys() == {"kept-1/data.yaml", "kept-1/images/frame_000011.jpg"}
    assert fresh.items() < found.items() and (folder / ".git/refs").is_dir()
    assert Path.cwd().exists() and not list(tmp_path.rglob(".set*"))
