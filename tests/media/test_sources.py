"""Video files and arrays as sources."""

import os
import shutil
import threading
import time

import numpy as np
import pytest

from tests.media.footage import encode, ffmpeg, numbered, read, remux, stamps
from tests.media.mjpeg import read_stamp
from tracker.base.errors import InputError, SourceError
from tracker.media.libav import av
from tracker.media.sources import open_source

COUNT = 60


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """H.264 with B-frames, at 25 frames a second, with its index at the front."""
    return encode(tmp_path_factory.mktemp("clip") / "clip.mp4", numbered(), "-movflags", "faststart")


def test_a_slow_consumer_of_a_file_misses_no_frame(clip):
    seen = []
    with open_source(clip) as source:
        assert (source.length, source.fps, source.live) == (COUNT, 25, False)
        for frame in source:
            time.sleep(0.005)
            seen.append((frame.index, read_stamp(frame.image), round(frame.time * 25, 6)))
    assert seen == [(index, index, index) for index in range(COUNT)]


def test_a_range_starts_on_the_exact_frame(clip):
    frames = read(clip, start=37, end=40)
    assert [(frame.index, read_stamp(frame.image)) for frame in frames] == [(37, 37), (38, 38), (39, 39)]
    assert frames[0].time == pytest.approx(37 / 25)
    assert len(read(clip, start=58, end=1000)) == 2
    with pytest.raises(SourceError, match="no frames from frame 60 on"):
        read(clip, start=60)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_variable_rate_gives_the_true_times(tmp_path, suffix):
    slots = [0, 1, 2, 3, 4, 5, 8, 11, 14, 17]
    path = encode(tmp_path / f"a{suffix}", numbered()[:10], slots=slots)
    assert [round(frame.time * 25, 3) for frame in read(path)] == slots


def test_a_given_rate_replaces_the_times_of_slow_motion_footage(clip):
    assert [frame.time for frame in read(clip, start=1, end=3, fps=1000)] == [0.001, 0.002]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_phone_video_comes_out_upright(clip, tmp_path, turns):
    remux(clip, tmp_path / "phone.mp4", rotation=90 * turns)
    (turned,), (plain,) = read(tmp_path / "phone.mp4", end=1), read(clip, end=1)
    assert np.array_equal(turned.image, np.rot90(plain.image, turns))


@pytest.mark.parametrize(
    "name", ["é 東京.mp4", "take:2.mp4", "[a]*.mp4", "-x.mp4", "50%d.mp4", "0", "\udce9.mp4"]
)
def test_any_file_name_works(clip, tmp_path, monkeypatch, name):
    shutil.copy(clip, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(read(name, end=2)) == 2


def test_a_file_url_is_the_file_and_so_is_protected_as_an_input(clip):
    with open_source(clip.as_uri()) as source:
        assert source.files == [clip]


@pytest.mark.parametrize(
    ("suffix", "options", "settings"),
    [
        (".mp4", ["-movflags", "faststart"], {}),
        (".mp4", ["-movflags", "frag_every_frame+empty_moov", "-tune", "zerolatency"], {}),
        (".mkv", [], {}),
        (".avi", [], {"codec": "mjpeg", "pix_fmt": "yuvj420p"}),
        (".avi", [], {"codec": "mpeg4"}),
        (".gif", [], {"codec": "gif", "pix_fmt": "rgb8"}),
    ],
)
def test_a_truncated_video_is_an_error_after_the_frames_that_it_has(tmp_path, suffix, options, settings):
    path = encode(tmp_path / f"cut{suffix}", numbered(), *options, **settings)
    assert len(read(path)) == COUNT
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    frames = []
    with open_source(path) as source, pytest.raises(SourceError, match="truncated or damaged") as error:
        frames.extend(source)
    assert 0 < len(frames) < COUNT
    assert f"breaks off after {len(frames)} " in str(error.value)
    assert len(read(path, end=len(frames))) == len(frames)


def test_a_header_that_overstates_a_sound_video_is_no_error(clip, tmp_path):
    assert len(read(remux(clip, tmp_path / "trimmed.mp4", hidden=1))) == COUNT - 25
    for name in ("sound.mkv", "sound.mp4", "sound.ts", "sound.avi", "sound.flv", "sound.mpg"):
        sound = "mp2" if name == "sound.mpg" else "aac", np.sin(np.arange(4 * 44100) / 9), 0
        assert len(read(encode(tmp_path / name, numbered(), sound=sound))) == COUNT


def test_an_avi_with_b_frames_starts_at_time_zero(tmp_path):
    for codec in ("libx264", "mpeg4"):
        frames = read(encode(tmp_path / "a.avi", numbered(), "-bf", 2, codec=codec))
        assert [round(frame.time * 25, 6) for frame in frames] == list(range(COUNT))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".ts", ".avi"])
@pytest.mark.parametrize("order", [(1, 0), (0, 1)], ids=["first", "last"])
def test_a_larger_still_beside_the_film_is_passed_over(tmp_path, suffix, order):
    still = "-f", "lavfi", "-i", "color=s=320x240:d=0.04"
    maps = "-map", order[0], "-map", order[1], "-q:v", 2
    path = ffmpeg(*still, *maps, tmp_path / f"a{suffix}", pictures=numbered(20))
    assert stamps(read(path)) == list(range(20))
    assert stamps(read(path, start=15)) == list(range(15, 20))


def test_an_animated_avif_is_read_past_its_still(tmp_path):
    path = ffmpeg("-c:v", "libaom-av1", "-cpu-used", 8, "-crf", 10, tmp_path / "a.avif", pictures=numbered(6))
    with av.open(path) as video:
        assert [stream.frames for stream in video.streams.video] == [1, 6]
    assert stamps(read(path)) == list(range(6))


@pytest.mark.parametrize(
    ("other", "flags", "order"),
    [
        ("s=96x32", (0, 0), (1, 0)),
        ("s=320x240", (0, "default"), (1, 0)),
        ("s=192x64", ("default",) * 2, (0, 1)),
    ],
    ids=["the larger", "the default", "the first of equals"],
)
def test_one_of_two_films_is_chosen(tmp_path, other, flags, order):
    noise = "-f", "lavfi", "-i", f"color={other}:d=0.8,noise=alls=100:allf=t"
    maps = "-map", order[0], "-map", order[1], "-disposition:0", flags[0], "-disposition:1", flags[1]
    assert stamps(read(ffmpeg(*noise, *maps, tmp_path / "a.mkv", pictures=numbered(20)))) == list(range(20))


def test_colours_are_converted_by_the_files_own_matrix(tmp_path):
    green = av.VideoFrame.from_ndarray(np.full((32, 32, 3), (40, 200, 40), np.uint8), "bgr24")
    with av.open(tmp_path / "a.mp4", "w") as output:
        stream = output.add_stream("libx264", 25, {"colorspace": "bt709"}, width=32, height=32)
        frame = green.reformat(format="yuv420p", dst_colorspace="itu709", dst_color_range=1)
        output.mux(stream.encode(frame) + stream.encode(None))
    assert read(tmp_path / "a.mp4")[0].image[9, 9] == pytest.approx([40, 200, 40], abs=4)


def test_a_video_file_needs_no_ffmpeg_inside_opencv(clip, monkeypatch):
    monkeypatch.delattr("cv2.VideoCapture")
    assert len(read(clip)) == COUNT


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_once_forwards(tmp_path):
    data = encode(tmp_path / "a.mkv", numbered()).read_bytes()
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=(data,), daemon=True).start()
    with open_source(tmp_path / "pipe", start=50) as source:
        assert not source.seekable
        assert [read_stamp(frame.image) for frame in source] == list(range(50, COUNT))


@pytest.mark.parametrize("name", ["empty.mp4", "junk.mp4", "notes.txt"])
def test_a_file_that_is_no_video_is_named(tmp_path, name):
    (tmp_path / name).write_text("" if "empty" in name else "some words\n" * 500)
    with pytest.raises(SourceError, match=f"{name} is not a video"):
        read(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("gone.mp4", "does not exist"),
        (".", "no images"),
        ("*.png", "does not exist"),
        ("x" * 300, "cannot read"),
    ],
)
def test_a_missing_source_is_named(tmp_path, name, message):
    with pytest.raises(SourceError, match=message):
        open_source(tmp_path / name)


@pytest.mark.parametrize(
    "options", [{"start": -1}, {"start": 1.5}, {"end": 0}, {"fps": 0}, {"fps": float("nan")}, {"fps": "30"}]
)
def test_a_bad_range_or_rate_is_refused_by_name(clip, options):
    with pytest.raises(InputError, match=f"^{next(iter(options))}"):
        open_source(clip, **options)


@pytest.mark.parametrize("source", [None, 1.5, np.zeros((9, 9)), np.zeros((9, 9, 3)), ["a.png"], [None]])
def test_what_is_not_frames_is_refused(source):
    with pytest.raises(InputError, match=r"a source is|not a picture"):
        read(source)


def test_arrays_are_not_read_ahead_so_a_generator_may_reuse_its_buffer():
    buffer = np.zeros((8, 8), np.uint8)

    def reusing():
        for value in range(9):
            buffer[:] = value
            yield buffer

    with open_source(reusing(), start=2) as source:
        assert [int(frame.image[0, 0]) for frame in source] == list(range(2, 9))


def test_a_file_is_decoded_ahead_on_a_thread_that_closing_ends(clip):
    before = set(threading.enumerate())
    with open_source(clip) as source:
        source.read()
        (reader,) = set(threading.enumerate()) - before
    assert not reader.is_alive()
    assert source.read() is None
