"""Key frames, rendered by MLT's own `melt`."""

import shutil
import subprocess
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest

from tests.media.footage import decode, encode, remux
from tests.media.mjpeg import read_stamp, stamp
from tracker import Box
from tracker.base.errors import OutputError
from tracker.media.sources import open_source
from tracker.results.answers import TargetResult, TrackedFrame
from tracker.results.outputs import OutputPlan

PICTURES = [stamp(np.zeros((160, 240, 3), np.uint8), index) for index in range(24)]


def box_in(index):
    """It zigzags, so that a key that is a frame off shows. It is absent twice, and leaves by the left."""
    absent = index < 3 or 10 <= index < 13
    return None if absent else Box(150 - 7 * index, 60 + 20 * (index % 2), 30 + index, 40)


def export(video, path, **options):
    with (
        open_source(video, **options) as source,
        OutputPlan.parse([f"mlt:{path}"]).open(source, spec="kcf", labels={}) as output,
    ):
        for frame in source:
            box = box_in(frame.index)
            targets = (TargetResult(box, 1, True, id=1, label="<é\x07>"),) if box else ()
            output.write(TrackedFrame(frame.index, frame.time, frame.image, targets))
    return path


def render(project):
    if not shutil.which("melt"):
        pytest.skip("needs melt")
    video = project.with_name("rendered.mkv")
    command = [
        "melt",
        "-quiet",
        project,
        "-consumer",
        f"avformat:{video}",
        "vcodec=ffv1",
        "an=1",
        "real_time=-1",
    ]
    subprocess.run(command, check=True, capture_output=True, timeout=120, stdin=subprocess.DEVNULL)
    return decode(video)[0]


def check_outline(picture, box):
    rows, columns = np.nonzero(picture[50:, :, 1] > 128)
    if box is None:
        assert not rows.size
    else:
        drawn = columns.min() + 1, rows.min() + 51, columns.max(), rows.max() + 50
        assert drawn == pytest.approx(np.clip(box.xyxy, 0, None), abs=1)


@pytest.mark.parametrize(
    ("encoding", "options"),
    [
        ({}, {}),
        ({"sample_aspect_ratio": Fraction(4, 3)}, {}),
        ({"fps": Fraction(30000, 1001)}, {"start": 2, "fps": 240}),
        ({"fps": 50, "slots": np.cumsum([0, *[1, 3, 2] * 8])[:24].tolist()}, {}),
    ],
    ids=["steady", "anamorphic", "retimed", "variable"],
)
def test_melt_draws_each_box_on_its_own_frame(tmp_path, encoding, options):
    (tmp_path / "a").mkdir()
    export(encode(tmp_path / "a/my é & clip.mp4", PICTURES, **encoding), tmp_path / "a/keys.mlt", **options)
    pictures = render((tmp_path / "a").rename(tmp_path / "moved") / "keys.mlt")
    assert {read_stamp(picture) for picture in pictures} == set(range(24))
    for picture in pictures:
        check_outline(picture, box_in(read_stamp(picture)))


def test_melt_draws_on_a_turned_video_in_another_folder(tmp_path):
    sideways = encode(tmp_path / "sideways.mp4", [np.rot90(each, -1).copy() for each in PICTURES])
    (tmp_path / "a").mkdir()
    pictures = render(export(remux(sideways, tmp_path / "12:30.mp4", rotation=90), tmp_path / "a/keys.mlt"))
    assert [read_stamp(picture) for picture in pictures] == list(range(24))
    for index, picture in enumerate(pictures):
        check_outline(picture, box_in(index))


def test_shotcut_finds_a_name_and_a_smooth_key_on_every_fifth_frame(tmp_path):
    root = ElementTree.parse(export(encode(tmp_path / "a.mp4", PICTURES), tmp_path / "a.mlt"))
    properties = {each.get("name"): each.text for each in root.findall(".//filter")[1]}
    assert properties["shotcut:motionTracker.name"] == "#1 <é>"
    assert [key.split("~")[0] for key in properties["results"].split(";") if "~=" in key] == ["0", "5", "10"]


def test_a_source_that_is_no_video_file_is_refused(tmp_path):
    with pytest.raises(OutputError, match="video file"):
        export(PICTURES, tmp_path / "a.mlt")
