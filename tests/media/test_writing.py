"""Videos that we write: their pictures, timing, pixel aspect and sound, and the files that they replace."""

import os
import subprocess
import sys
from contextlib import closing, contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from tests.media.footage import (
    Camera,
    contents,
    decode,
    encode,
    export,
    ffmpeg,
    numbered,
    read,
    remux,
    scene,
    stamps,
    story,
)
from tracker.base.errors import InputError, OutputError
from tracker.base.files import Drafts
from tracker.media.demo.scene import Scene
from tracker.media.encoding import write_video
from tracker.media.libav import av
from tracker.media.sources import open_source
from tracker.results.answers import TrackedFrame
from tracker.results.video import VideoOutput

SUFFIXES = [".mp4", ".mov", ".mkv", ".webm", ".avi"]
UNEVEN = [0, 1, 2, 3, 4, 5, 8, 11, 14, 17, 18, 19, 40, 41]


@contextmanager
def video_output(path, source, picture=lambda frame: frame.image):
    with Drafts() as drafts:
        with closing(VideoOutput(drafts.file(Path(path), grows=True), source, picture)) as output:
            yield output
        drafts.commit()


def copy(source, path, picture=lambda frame: frame.image, **options):
    with open_source(source, **options) as frames, video_output(path, frames, picture) as output:
        for frame in frames:
            output.write(TrackedFrame(frame.index, frame.time, frame.image))
    return path


@pytest.mark.parametrize(("name", "codec"), [("-é a:b.mp4", "h264"), ("a.webm", "vp9"), ("a.mkv", "h264")])
def test_video_is_in_a_browsers_codec_at_the_given_rate_and_padded_to_even(tmp_path, name, codec):
    frames = [scene().frame(index)[:201, :301] for index in range(12)]
    write_video(tmp_path / name, frames, 30000 / 1001)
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
            video_output(tmp_path / "a.mp4", source) as out,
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
        first = (
            0 if video.format.name == "avi" else next(video.decode(video=0)).time
        )  # an AVI stores no times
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
    with pytest.raises(InputError, match=r"\(8, 8, 3\)"):
        write_video(tmp_path / "a.mp4", [scene().frame(0), np.zeros((8, 8, 3), np.uint8)], 30)
    with pytest.raises(OutputError, match="create the folder"):
        write_video(tmp_path / "no/a.mp4", scene(), 30)
    with pytest.raises(OutputError, match=r"\.mp4"):
        write_video(tmp_path / "a.gif", scene(), 30)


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
    assert sorted(contents(tmp_path)) == ["holiday.kept-1.mov", "holiday.mov"]
    assert (tmp_path / "holiday.kept-1.mov").read_bytes() == holiday


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_an_earlier_video_stays_until_there_is_a_box(tmp_path, suffix):
    path = copy(numbered(3), tmp_path / f"a{suffix}")
    empty = [TrackedFrame(index, 0, next(story()).image) for index in range(10)]
    for frames, count in ((empty, 3), ([*empty, *story()], 16)):
        export("video", path, frames)
        assert (len(read(path)), len(contents(tmp_path))) == (count, 1)


def test_a_killed_run_leaves_an_mp4_with_all_but_the_frames_that_the_encoder_held(tmp_path):
    source = encode(tmp_path / "in.mp4", numbered(200), sound=beep(1))
    script = """
import os, sys
from tracker.results.answers import TrackedFrame
from tracker.media.sources import open_source
from tracker.results.outputs import OutputPlan
source = open_source(sys.argv[1])
outputs = OutputPlan.parse([], sys.argv[2]).open(source, spec="kcf", labels={})
for frame in source:
    outputs.write(TrackedFrame(frame.index, frame.time, frame.image))
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", script, source, tmp_path / "out.mp4"], check=True, timeout=120)
    kept = stamps(TrackedFrame(0, 0, image) for image in decode(tmp_path / "out.mp4")[0])
    assert kept[:150] == list(range(150))


def tracks(path):
    """The flags, language and channels of each sound track, and the pitch of each channel that sounds."""
    with av.open(path) as video:
        count = len(video.streams.audio)
    found = []
    for number in range(count):
        with av.open(path) as video:
            track = video.streams.audio[number]
            packed = av.AudioResampler("flt")
            pieces = (one for frame in video.decode(track) for one in packed.resample(frame))
            samples = np.vstack([one.to_ndarray().reshape(one.samples, -1) for one in pieces]).T
            pitches = np.abs(np.fft.rfft(samples, track.rate)).argmax(axis=1) * (samples.std(axis=1) > 0.01)
            found.append((track.disposition.value, track.language, pitches.round(-2).tolist()))
    return found


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm"])
def test_every_sound_track_is_kept_with_its_flags_and_channels(tmp_path, suffix):
    source = ffmpeg(
        *("-f", "lavfi", "-i", "anullsrc=d=1:cl=mono", "-f", "lavfi", "-i", "sine=500:d=1"),
        *("-f", "lavfi", "-i", "sine=900:d=1,pan=5.1|BL=c0", "-map", 0, "-map", 1, "-map", 2, "-map", 3),
        *(
            "-disposition:a:0",
            0,
            "-disposition:a:1",
            "default",
            "-c:a",
            "aac",
            "-metadata",
            "location=+48.8+002.3/",
        ),
        *("-metadata:s:a", "language=eng", "-metadata:s:a:1", "language=deu", tmp_path / "in.mkv"),
        pictures=numbered(25),
    )
    written = copy(source, tmp_path / f"out{suffix}")
    assert (
        tracks(written)
        == tracks(source)
        == [(0, "eng", [0]), (1, "deu", [500]), (0, "eng", [0, 0, 0, 0, 900, 0])]
    )
    assert b"48.8" not in written.read_bytes()


def with_sound(path, layout, sounding):
    """A clip whose sound has a tone of 500 Hz in some channels, at the level that `sounding` gives each."""
    count = av.AudioLayout(layout).nb_channels
    samples = np.zeros((48000, count), np.float32)
    for channel, level in sounding.items():
        samples[:, channel] = level * np.sin(2 * np.pi * 500 * np.arange(48000) / 48000)
    codec = "pcm_f32le" if "channels" in layout else "wavpack"  # only the second names its loudspeakers
    with av.open(path, "w") as output:
        pictures = output.add_stream("mpeg4", 25, width=192, height=64)
        track = output.add_stream(codec, 48000, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
        frame.rate, frame.pts = 48000, 0
        output.mux(track.encode(frame) + track.encode(None))
        for image in numbered(25):
            output.mux(pictures.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        output.mux(pictures.encode(None))
    return path


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
@pytest.mark.parametrize(
    ("layout", "sounding", "pitches"),
    [
        ("9 channels", {8: 0.5}, [500]),
        ("16 channels", {3: 0.5}, [500]),
        ("3 channels", {2: 0.5}, [500, 500, 0]),
        ("7.1.4", {11: 0.5}, [500, 500, 0]),
        ("FL+FR+BL", {2: 0.5}, [500, 500, 0]),
    ],
)
def test_a_channel_that_has_no_loudspeaker_is_heard_from_the_front(
    tmp_path, suffix, layout, sounding, pitches
):
    source = with_sound(tmp_path / "in.mkv", layout, sounding)
    [(_, _, heard)] = tracks(copy(source, tmp_path / f"out{suffix}"))
    assert heard[:3] == pitches


@pytest.mark.parametrize(("sideways", "pitches"), [(0.4, [500, 0]), (0, [500, 500]), (-0.4, [0, 500])])
def test_ambisonic_sound_becomes_stereo_with_each_voice_on_its_side(tmp_path, sideways, pitches):
    pcm = with_sound(tmp_path / "pcm.mkv", "4 channels", {0: 0.4, 1: sideways})
    source = ffmpeg("-i", pcm, "-c:a", "libopus", "-mapping_family", 2, tmp_path / "in.mkv")
    assert tracks(copy(source, tmp_path / "out.mp4"))[0][2] == pitches


def test_sound_that_is_damaged_throughout_gets_one_warning(tmp_path, caplog):
    source = ffmpeg(
        *("-f", "lavfi", "-i", "sine=d=1", "-c:a", "aac", "-bsf:a", "noise=1", tmp_path / "in.mkv"),
        pictures=numbered(25),
    )
    assert len(read(copy(source, tmp_path / "out.mp4"))) == 25
    assert caplog.text.count("parts of sound track 1 cannot be decoded") == 1


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("given", [".mov", ".mkv"])
def test_no_tag_chapter_or_subtitle_of_the_source_is_written(tmp_path, given, suffix):
    (chapters := tmp_path / "a.txt").write_text(
        ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=1\ntitle=Secret\n"
    )
    (subtitles := tmp_path / "a.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nSecret\n")
    tags = [
        word
        for owner in ("-metadata", "-metadata:s")
        for name in ("title", "handler_name", "artist", "comment", "location", "language")
        for word in (owner, f"{name}=Secret")
    ]
    source = ffmpeg(
        *("-f", "lavfi", "-i", "sine=d=1", "-i", subtitles, "-i", chapters, "-map", 0, "-map", 1, "-map", 2),
        *("-c:a", "aac", "-c:s", "mov_text" if given == ".mov" else "srt", *tags, tmp_path / f"in{given}"),
        pictures=numbered(25),
    )
    written = copy(source, tmp_path / f"out{suffix}")
    assert source.read_bytes().count(b"Secret") > 5 and b"secret" not in written.read_bytes().lower()
    with av.open(written) as video:
        assert [stream.type for stream in video.streams] == ["video", "audio"]


def test_a_sound_track_that_cannot_be_decoded_is_named_and_costs_no_other(tmp_path, caplog):
    sines = "-f", "lavfi", "-i", "sine=500:d=1", "-map", 0, "-map", 1, "-map", 1
    source = ffmpeg(*sines, "-c:a:0", "flac", "-c:a:1", "aac", tmp_path / "in.mkv", pictures=numbered(25))
    source.write_bytes(source.read_bytes().replace(b"A_FLAC", b"A_WHAT"))
    assert [pitches for _, _, pitches in tracks(copy(source, tmp_path / "out.mp4"))] == [[500]]
    assert "sound track 1 cannot be decoded" in caplog.text


@pytest.mark.parametrize("leap", [0, 3600], ids=["starts again", "leaps"])
@pytest.mark.parametrize("start", [0, 70])
def test_joined_recordings_play_on_through_the_join_with_their_sound_in_step(tmp_path, leap, start):
    halves = [
        encode(tmp_path / "a.ts", numbered(), sound=("aac", np.zeros(2 * 44100), 0)),
        ffmpeg(
            "-i",
            encode(tmp_path / "b.ts", numbered(), sound=beep(1.6)),
            "-c",
            "copy",
            "-output_ts_offset",
            leap,
            tmp_path / "c.ts",
        ),
    ]
    (source := tmp_path / "joined.ts").write_bytes(b"".join(half.read_bytes() for half in halves))
    with open_source(source) as frames:
        assert [frame.time for frame in frames] == frames.times.tolist() == pytest.approx(np.arange(120) / 25)
    assert hear(copy(source, tmp_path / "out.mp4", start=start))[0] == pytest.approx(4 - start / 25, abs=0.01)


def test_a_video_is_about_as_large_as_ffmpegs_own(tmp_path):
    source = encode(tmp_path / "in.mp4", Scene((480, 270), length=90), "-crf", 12)
    theirs = ffmpeg("-i", source, "-preset", "veryfast", "-crf", 20, tmp_path / "theirs.mp4")
    assert copy(source, tmp_path / "ours.mp4").stat().st_size == pytest.approx(
        theirs.stat().st_size, rel=0.15
    )


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_slow_motion_is_written_to_play_slowly(tmp_path, suffix):
    tag = "-movflags", "use_metadata_tags", "-metadata", "com.android.capture.fps=200"
    source = ffmpeg(*tag, tmp_path / f"in{suffix}", pictures=numbered(10))
    assert [frame.time for frame in read(source)] == pytest.approx(np.arange(10) / 200)
    assert [frame.time for frame in read(copy(source, tmp_path / "a.mp4"))] == pytest.approx(
        np.arange(10) / 25
    )
