"""Videos that we write: their pictures, timing, pixel aspect and sound, and the files that they replace."""

import os
import subprocess
import sys
from contextlib import closing
from fractions import Fraction

import numpy as np
import pytest

from tests.media.footage import Camera, decode, encode, numbered, read, remux, scene, stamps, story
from tracker.base.errors import InputError, OutputError
from tracker.base.records import TrackedFrame
from tracker.media.encoding import VideoWriter
from tracker.media.libav import av
from tracker.media.sources import open_source
from tracker.results.video import VideoOutput

SUFFIXES = [".mp4", ".mov", ".mkv", ".webm", ".avi"]
UNEVEN = [0, 1, 2, 3, 4, 5, 8, 11, 14, 17, 18, 19, 40, 41]


def copy(source, path, picture=lambda frame: frame.image, **options):
    with open_source(source, **options) as frames, closing(VideoOutput(path, frames, picture)) as output:
        for frame in frames:
            output.write(TrackedFrame(frame.index, frame.time, frame.image))
    return path


@pytest.mark.parametrize(("name", "codec"), [("-é a:b.mp4", "h264"), ("a.webm", "vp9"), ("a.mkv", "h264")])
def test_video_is_in_a_browsers_codec_at_the_given_rate_and_padded_to_even(tmp_path, name, codec):
    frames = [scene().frame(index)[:201, :301] for index in range(12)]
    with VideoWriter(tmp_path / name, 30000 / 1001) as writer:
        for frame in frames:
            writer.write(frame)
    decoded, fps = decode(tmp_path / name)
    assert fps == pytest.approx(29.97, abs=0.01)
    assert np.shape(decoded) == (12, 202, 302, 3)
    assert np.abs(np.array(decoded, int)[:, :201, :301] - frames).mean() < 5
    with av.open(tmp_path / name) as video:
        stream = video.streams.video[0]
        assert (stream.codec_context.name, stream.pix_fmt) == (codec, "yuv420p")


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("sound", [None, ("aac", np.zeros(88200), 0)], ids=["silent", "with sound"])
def test_a_variable_rate_is_kept(tmp_path, suffix, sound):
    source = encode(tmp_path / "in.mp4", numbered(len(UNEVEN)), slots=UNEVEN, sound=sound)
    frames = read(copy(source, tmp_path / f"out{suffix}"))
    assert stamps(frames) == list(range(len(UNEVEN)))
    assert [frame.time * 25 for frame in frames] == pytest.approx(UNEVEN, abs=0.03)


def test_a_camera_is_timed_by_its_frames_arrival(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        Camera(patch)
        with (
            open_source(0) as source,
            closing(VideoOutput(tmp_path / "a.mp4", source, lambda f: f.image)) as out,
        ):
            for index, seconds in enumerate([7, 7.0001, 7.1, 7.6]):
                out.write(TrackedFrame(index, seconds, numbered()[index]))
    assert [frame.time for frame in read(tmp_path / "a.mp4")] == pytest.approx([0, 0.001, 0.1, 0.6])


def beep(at, *, starts=0.0):
    """Three seconds of sound that begin at `starts`, silent but for a beep from `at` on the video's clock."""
    times = starts + np.arange(3 * 44100) / 44100
    return "aac", 0.5 * np.sin(2 * np.pi * 1000 * times) * (times >= at) * (times < at + 0.1), starts


def hear(path):
    """When the beep begins and when the sound ends, in seconds from the first picture."""
    with av.open(path) as video:
        first = next(packet.dts * packet.time_base for packet in video.demux(video=0))
    with av.open(path) as video:
        pieces = [
            (frame.time + np.arange(frame.samples) / frame.rate, frame.to_ndarray()[0])
            for frame in video.decode(audio=0)
        ]
    times, levels = (np.concatenate(part) for part in zip(*pieces, strict=True))
    return times[np.argmax(np.abs(levels) > levels.max() / 2)] - first, times[-1] - first


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("start", "sound_starts"), [(0, 0), (35, 0), (0, 0.5)])
def test_sound_is_kept_in_step_and_cut_to_the_frames(tmp_path, suffix, start, sound_starts):
    source = encode(tmp_path / "in.mp4", numbered(), sound=beep(1.6, starts=sound_starts))
    begins, ends = hear(copy(source, tmp_path / f"out{suffix}", start=start, end=50))
    assert begins == pytest.approx(1.6 - start / 25, abs=0.003)
    assert ends == pytest.approx((50 - start) / 25, abs=0.03)


def test_sound_keeps_its_place_where_the_picture_starts_late(tmp_path):
    source = encode(tmp_path / "in.ts", numbered(), slots=range(10, 70), sound=beep(1.6))
    assert hear(copy(source, tmp_path / "out.mp4", start=5))[0] == pytest.approx(1.0, abs=0.003)


def test_a_rate_of_the_users_own_gives_a_steady_silent_video(tmp_path):
    source = encode(tmp_path / "in.mp4", numbered(len(UNEVEN)), slots=UNEVEN, sound=beep(0))
    path = copy(source, tmp_path / "out.mp4", fps=5)
    assert [frame.time * 5 for frame in read(path)] == pytest.approx(range(len(UNEVEN)))
    with av.open(path) as video:
        assert not video.streams.audio


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(("rotation", "aspect"), [(0, Fraction(4, 3)), (90, Fraction(3, 4))])
def test_a_crop_keeps_the_pixel_aspect(tmp_path, suffix, rotation, aspect):
    wide = encode(tmp_path / "wide.mp4", numbered(5), sample_aspect_ratio=Fraction(4, 3))
    source = remux(wide, tmp_path / "in.mp4", rotation=rotation)
    with av.open(copy(source, tmp_path / f"out{suffix}", lambda frame: frame.image[:32, :48])) as video:
        stream = video.streams.video[0]
        assert (stream.width * stream.sample_aspect_ratio, stream.height) == (48 * aspect, 32)
        assert stream.width == 48 or suffix == ".webm"


def test_the_video_writer_refuses_what_opencvs_would_drop_in_silence(tmp_path):
    with VideoWriter(tmp_path / "a.mp4", 30) as writer, pytest.raises(InputError, match=r"\(8, 8, 3\)"):
        writer.write(scene().frame(0))
        writer.write(np.zeros((8, 8, 3), np.uint8))
    with (
        pytest.raises(OutputError, match="create the folder"),
        VideoWriter(tmp_path / "no/a.mp4", 30) as writer,
    ):
        writer.write(scene().frame(0))
    with pytest.raises(OutputError, match=r"\.mp4"):
        VideoWriter(tmp_path / "a.gif", 30)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_full_disk_is_one_error_and_nothing_is_printed(tmp_path, capfd, suffix):
    (tmp_path / f"a{suffix}").symlink_to("/dev/full")
    with pytest.raises(OutputError, match="disk is full"):
        copy(numbered(), tmp_path / f"a{suffix}")
    assert capfd.readouterr().err == ""


def test_the_users_own_video_is_set_aside_and_ours_is_replaced(tmp_path):
    holiday = encode(tmp_path / "holiday.mov", numbered(5)).read_bytes()
    for count in (3, 4):
        assert len(read(copy(numbered(count), tmp_path / "holiday.mov"))) == count
    assert sorted(path.name for path in tmp_path.iterdir()) == ["holiday.kept-1.mov", "holiday.mov"]
    assert (tmp_path / "holiday.kept-1.mov").read_bytes() == holiday


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_an_earlier_video_stays_until_there_is_a_box(tmp_path, suffix):
    path = copy(numbered(3), tmp_path / f"a{suffix}")
    empty = [TrackedFrame(index, 0, next(story()).image) for index in range(10)]
    for frames, count in ((empty, 3), ([*empty, *story()], 16)):
        with closing(
            VideoOutput(path, open_source(numbered()), lambda f: f.image, wait_for_box=True)
        ) as output:
            for frame in frames:
                output.write(frame)
        assert (len(read(path)), len(list(tmp_path.iterdir()))) == (count, 1)


def test_a_killed_run_leaves_an_mp4_with_all_but_its_last_frames(tmp_path):
    source = encode(tmp_path / "in.mp4", numbered(), sound=beep(1))
    script = """
import os, pathlib, sys
from tracker.media.sources import open_source
from tracker.results.video import VideoOutput
source = open_source(sys.argv[1], end=40)
output = VideoOutput(pathlib.Path(sys.argv[2]), source, lambda frame: frame.image)
for frame in source:
    output.write(frame)
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, source, tmp_path / "out.mp4"], check=True, timeout=120)
    assert len(decode(tmp_path / "out.mp4")[0]) >= 35
