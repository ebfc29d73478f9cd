import csv
import json
import shutil
from importlib.resources import files

import numpy as np
import pytest

from tests.bench.clips import square_boxes, square_frames, touch_frames, write_boxes, write_frames, write_otb
from tracker.base.errors import InputError, SourceError
from tracker.bench.datasets import otb
from tracker.bench.datasets.load import load_dataset
from tracker.media.encoding import write_video

ONE = np.array([1, 1, 0, 0])
# Tags that some lists of OTB give, and that the toolkit's attribute files do not.
NOT_IN_THE_TOOLKIT = {
    "Box": "LR",
    "Car1": "FM MB",
    "Car2": "FM MB SV",
    "Coke": "BC",
    "Crossing": "FM OPR",
    "Jump": "FM",
}


def only_sequence(path):
    dataset = load_dataset(path)
    assert not dataset.failures
    (sequence,) = dataset.sequences
    return sequence


def test_all_100_real_targets_load_with_their_rows_and_facts(otb_annotations):
    dataset = load_dataset(otb_annotations)
    loaded = {otb.plain_name(sequence.name): sequence for sequence in dataset.sequences}
    assert (len(loaded), dataset.failures) == (100, [])
    assert {"Human4", "Jogging.1", "Skating2.2"} <= {sequence.name for sequence in dataset.sequences}
    for row in csv.DictReader((otb_annotations / "targets.tsv").read_text().splitlines(), delimiter="\t"):
        sequence = loaded[otb.plain_name(row["target"])]
        assert len(sequence) == sequence.facts.frames == int(row["rows"]) - 5 * (row["target"] == "Tiger1")
        lacking = NOT_IN_THE_TOOLKIT.get(row["target"], "").split()
        assert list(sequence.facts.attributes) == [
            a for a in row["attributes"].split(",") if a not in lacking
        ]
        assert [name in sequence.facts.lists for name in otb.LISTS] == [
            row["otb2013"] == "1",
            row["tb50"] == "1",
            True,
        ]


@pytest.mark.parametrize(("name", "tags"), NOT_IN_THE_TOOLKIT.items())
def test_a_target_has_no_tag_that_the_toolkit_lacks(name, tags):
    assert not set(tags.split()) & set(otb.targets()[otb.plain_name(name)].attributes)


def test_the_three_lists_are_told_apart(clips):
    assert [len(otb.members(name)) for name in otb.LISTS] == [51, 50, 100]
    assert "bird1" in otb.members("TB-50") - otb.members("OTB-2013")
    with pytest.raises(InputError, match="say OTB-2013 or TB-50"):
        load_dataset(clips, ("OTB-50",))


@pytest.mark.parametrize(
    ("name", "numbers", "digits", "rows", "first", "last", "first_row"),
    [
        ("David", range(1, 771), 4, 471, "0300", "0770", 0),
        ("David", range(300, 771), 4, 471, "0300", "0770", 0),
        ("Diving", range(1, 232), 4, 215, "0001", "0215", 0),
        ("Football1", range(1, 82), 4, 74, "0001", "0074", 0),
        ("Freeman3", range(1, 475), 4, 460, "0001", "0460", 0),
        ("Freeman4", range(1, 298), 4, 283, "0001", "0283", 0),
        ("Tiger1", range(1, 355), 4, 354, "0006", "0354", 5),
        ("Tiger1", range(1, 355), 4, 349, "0006", "0354", 0),
        ("Board", range(1, 699), 5, 698, "00001", "00698", 0),
        ("BlurCar1", range(247, 989), 4, 742, "0247", "0988", 0),
    ],
)
def test_built_in_frame_ranges_pair_rows_with_the_right_images(
    tmp_path, name, numbers, digits, rows, first, last, first_row
):
    touch_frames(tmp_path / name / "img", numbers, digits)
    write_boxes(tmp_path / name / "groundtruth_rect.txt", square_boxes(rows) + ONE)
    sequence = only_sequence(tmp_path)
    assert (sequence.images[0].stem, sequence.images[-1].stem) == (first, last)
    np.testing.assert_array_equal(sequence.boxes, square_boxes(rows)[first_row:])


@pytest.mark.parametrize(
    ("name", "frames", "rows"), [("Mine", 31, 30), ("Mine", 29, 30), ("Diving", 231, 214)]
)
def test_an_unexplained_mismatch_is_an_error_and_the_rest_still_load(clips, name, frames, rows):
    touch_frames(clips / name / "img", range(1, frames + 1))
    write_boxes(clips / name / "groundtruth_rect.txt", square_boxes(rows))
    dataset = load_dataset(clips)
    (failure,) = dataset.failures
    assert (failure.sequence, len(dataset.sequences)) == (name, 3)
    assert f"has {rows} rows" in failure.cause
    assert f"has {frames} frames" in failure.cause


def test_a_folder_without_ground_truth_or_with_a_taken_name_is_reported(clips):
    (clips / "One" / "groundtruth_rect.txt").unlink()
    shutil.copytree(clips / "Two", clips / "more" / "Two")
    causes = {failure.sequence: failure.cause for failure in load_dataset(clips).failures}
    assert "no ground-truth file" in causes["One"]
    assert "same name" in causes["Two"]


def test_sequences_can_be_picked_by_folder_target_or_list(clips):
    write_otb(clips / "Jogging", 3).joinpath("groundtruth_rect.txt").unlink()
    for number in (1, 2):
        write_boxes(clips / "Jogging" / f"groundtruth_rect.{number}.txt", square_boxes(3))

    def names(*only):
        return [sequence.name for sequence in load_dataset(clips, only).sequences]

    assert names("jogging") == names("OTB-2013") == ["Jogging.1", "Jogging.2"]
    assert names("Jogging-2", "Two") == ["Jogging.2", "Two"]
    with pytest.raises(InputError, match="no sequence called 'Four'"):
        names("Two", "Four")


def test_lasot_leaves_out_flagged_frames(tmp_path):
    folder = tmp_path / "cat" / "cat-1"
    write_frames(folder / "img", 4, digits=8)
    write_boxes(folder / "groundtruth.txt", square_boxes(4) + ONE)
    (folder / "full_occlusion.txt").write_text("0,1,0,0")
    (folder / "out_of_view.txt").write_text("0,0,0,1")
    sequence = only_sequence(tmp_path)
    assert (sequence.name, sequence.layout) == ("cat-1", "LaSOT")
    assert sequence.visible.tolist() == [True, False, True, False]
    np.testing.assert_array_equal(sequence.boxes[::2], square_boxes(4)[::2])


@pytest.mark.parametrize("layout", ["{kind}/{name}", "{name}", "LaSOTBenchmark/{kind}/{name}"])
def test_lasot_is_scored_on_its_test_set_unless_others_are_named(tmp_path, layout):
    def names(*only):
        dataset = load_dataset(tmp_path, only)
        return [sequence.name for sequence in dataset.sequences], list(map(str, dataset.failures))

    for name in ("cat-1", "cat-10", "dog-2"):
        folder = tmp_path / layout.format(kind=name[:3], name=name)
        touch_frames(folder / "img", range(1, 4), digits=8)
        write_boxes(folder / "groundtruth.txt", square_boxes(3) + ONE)
    (tmp_path / "testing_set.txt").write_bytes(b"cat-1\r\ndog-2 \r\n\r\n")
    assert names() == (["cat-1", "dog-2"], [])
    assert names("cat-10") == (["cat-10"], [])
    (tmp_path / "testing_set.txt").write_text("cat-1\nfox-3\nfox-5")
    assert names() == (["cat-1"], ["testing_set.txt: 2 of its 3 sequences are missing, such as fox-3"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_got10k_follows_its_list_and_its_labels(tmp_path, encoding):
    for name, rows in (("a", 3), ("unlisted", 3), ("test", 1)):
        write_frames(tmp_path / "val" / name, 3)
        write_boxes(tmp_path / "val" / name / "groundtruth.txt", square_boxes(rows))
        (tmp_path / "val" / name / "cover.label").write_text("8\n0\n7\n")
    (tmp_path / "val" / "list.txt").write_text("a\r\ntest\r\ngone\r\n", encoding)
    dataset = load_dataset(tmp_path)
    (sequence,) = dataset.sequences
    assert (sequence.layout, sequence.visible.tolist()) == ("GOT-10k", [True, False, True])
    assert [failure.sequence for failure in dataset.failures] == ["test", "gone"]
    assert "first box only" in dataset.failures[0].cause


@pytest.mark.parametrize("images", ["color", ""])
def test_vot_takes_polygons_rectangles_and_nan(tmp_path, images):
    write_frames(tmp_path / "ball" / images, 3, digits=8)
    (tmp_path / "ball" / "groundtruth.txt").write_text("5,0,10,4,5,8,0,4\nnan,nan,nan,nan\n1,2,3,4\n")
    sequence = only_sequence(tmp_path)
    assert (sequence.layout, len(sequence.images)) == ("VOT", 3)
    np.testing.assert_array_equal(sequence.boxes, [[0, 0, 10, 8], [np.nan] * 4, [1, 2, 3, 4]])


def test_vot_marks_an_absent_target_with_a_lone_zero(tmp_path):
    touch_frames(tmp_path / "ball" / "color", range(1, 4), 8)
    (tmp_path / "ball" / "groundtruth.txt").write_text("1,2,3,4\n0\n1,2,3,4\n")
    assert only_sequence(tmp_path).visible.tolist() == [True, False, True]


def test_tlp_has_six_columns_and_its_basketball_is_not_otbs(tmp_path):
    touch_frames(tmp_path / "Basketball" / "img", range(1, 4), 5)
    rows = "1,21,31,12,14,0\n2,22,31,12,14,1\n3,23,31,12,14,0\n"
    (tmp_path / "Basketball" / "groundtruth_rect.txt").write_text(rows)
    sequence = only_sequence(tmp_path)
    assert (sequence.layout, sequence.facts, len(sequence.images)) == ("TLP", None, 3)
    np.testing.assert_array_equal(sequence.boxes, [[20, 30, 12, 14], [np.nan] * 4, [22, 30, 12, 14]])


@pytest.mark.parametrize(
    ("name", "count", "digits", "layout"),
    [("RcCar3", 4, 5, "DTB70"), ("Car4", 4, 5, "DTB70"), ("Car4", 4, 4, "OTB"), ("Board", 698, 5, "OTB")],
)
def test_dtb70_does_not_get_the_facts_of_its_namesakes_in_otb(tmp_path, name, count, digits, layout):
    touch_frames(tmp_path / name / "img", range(1, count + 1), digits)
    write_boxes(tmp_path / name / "groundtruth_rect.txt", square_boxes(count) + ONE)
    sequence = only_sequence(tmp_path)
    assert (sequence.layout, sequence.facts is not None) == (layout, layout == "OTB")
    np.testing.assert_array_equal(sequence.boxes, square_boxes(count))


@pytest.fixture
def tc128(tmp_path):
    touch_frames(tmp_path / "David" / "img", range(1, 10))
    write_boxes(tmp_path / "David" / "David_gt.txt", square_boxes(4) + ONE)
    (tmp_path / "David" / "David_att.txt").write_text("IV\nSV\n")
    return tmp_path / "David" / "David_frames.txt"


def test_tc128_takes_its_range_from_the_frames_file(tmp_path, tc128):
    tc128.write_text("3,6")
    sequence = only_sequence(tmp_path)
    assert (sequence.name, sequence.layout, sequence.facts) == ("David", "TC128", None)
    assert [int(image.stem) for image in sequence.images] == [3, 4, 5, 6]
    np.testing.assert_array_equal(sequence.boxes, square_boxes(4))


@pytest.mark.parametrize(
    ("span", "cause"),
    [
        ("6,12", "has 7 frames"),
        ("7,10", "img has 3 frames"),
        ("3", "first and the last"),
        ("3,NaN", "missing"),
    ],
)
def test_tc128_refuses_a_range_that_does_not_fit(tmp_path, tc128, span, cause):
    tc128.write_text(span)
    assert cause in load_dataset(tmp_path).failures[0].cause


def test_uav123_pairs_each_part_of_a_flight_with_the_images_that_got10k_does(tmp_path):
    pytest.importorskip("got10k")
    parts = json.loads(files("got10k.datasets").joinpath("uav123.json").read_text())["UAV123"]
    for name, part in parts.items():
        write_boxes(tmp_path / "anno" / "UAV123" / f"{name}.txt", square_boxes(2))
        flight = tmp_path / "data_seq" / "UAV123" / part["folder_name"]
        flight.mkdir(parents=True, exist_ok=True)
        for offset in range(3):
            (flight / f"{part['start_frame'] + offset:06}.jpg").touch()
    found = {
        s.name: (s.images[0].parent.name, int(s.images[0].stem)) for s in load_dataset(tmp_path).sequences
    }
    assert found == {name: (part["folder_name"], part["start_frame"]) for name, part in parts.items()}


def test_uav123_has_three_sets_and_absent_targets(tmp_path):
    home = tmp_path / "Dataset_UAV123"
    touch_frames(home / "data_seq" / "UAV123" / "bird1", [1, 2, 3, 775, 776, 777], 6)
    touch_frames(home / "data_seq" / "UAV123_10fps" / "bird1", range(258, 263), 6)
    boxes = [[21, 31, 12, 12], [np.nan] * 4, [23, 31, 12, 12]]
    for name in ("UAV123/bird1_2", "UAV123/att/bird1_2", "UAV123_10fps/bird1_2", "UAV20L/bird1"):
        write_boxes(home / "anno" / f"{name}.txt", boxes)
    for path, first in (
        (tmp_path, 775),
        (home / "anno" / "UAV123_10fps", 259),
        (home / "anno" / "UAV20L", 1),
    ):
        sequence = only_sequence(path)
        assert [int(image.stem) for image in sequence.images] == [first, first + 1, first + 2]
        np.testing.assert_array_equal(sequence.boxes, boxes - ONE)
    for name in ("bird1_3", "bird1_4"):
        write_boxes(home / "anno" / "UAV123" / f"{name}.txt", boxes)
    no_images, unknown = (failure.cause for failure in load_dataset(home).failures)
    assert "has 0 frames" in no_images
    assert "no such part" in unknown


def test_a_video_streams_both_ways_and_must_match_its_ground_truth(tmp_path):
    write_video(tmp_path / "clip.mp4", square_frames(10), 30)
    with pytest.raises(InputError, match="holds no sequence"):
        load_dataset(tmp_path)
    write_boxes(tmp_path / "clip.txt", square_boxes(10))
    for path in (tmp_path, tmp_path / "clip.mp4"):
        sequence = only_sequence(path)
        for indices in (range(3, 10), range(9, -1, -1), range(5, 2, -1), range(7, 8)):
            lefts = [(frame[36, :, 1] > 180).argmax() for frame in sequence.frames(indices)]
            assert lefts == sequence.boxes[indices, 0].tolist()
    write_boxes(tmp_path / "clip.txt", square_boxes(9))
    assert "has 9 rows" in load_dataset(tmp_path).failures[0].cause


def test_videos_with_one_name_are_called_after_their_folders(tmp_path):
    for name in ("cat", "dog"):
        write_boxes(tmp_path / name / "groundtruth.txt", square_boxes(2))
        write_video(tmp_path / name / "video.mp4", square_frames(2), 30)
    assert [sequence.name for sequence in load_dataset(tmp_path).sequences] == ["cat", "dog"]


def test_a_missing_or_empty_data_set_is_refused(tmp_path):
    with pytest.raises(SourceError, match="does not exist"):
        load_dataset(tmp_path / "nothing")
    with pytest.raises(InputError, match="holds no sequence"):
        load_dataset(tmp_path)
