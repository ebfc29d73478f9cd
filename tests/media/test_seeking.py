"""Frame N is the same picture, at the same time, however it is reached."""

import random
import weakref
from itertools import accumulate

import numpy as np
import pytest

from tests.media.footage import decode, encode, flat, numbered, read, remux, save, stamps
from tracker.base.errors import InputError, SourceError, StateError
from tracker.media import videofile
from tracker.media.decoding import Decoder
from tracker.media.nearby import Decoded
from tracker.media.sources import open_source

COUNT = 72
UNEVEN = list(accumulate([1, 1, 3, 2] * (COUNT // 4 - 1) + [1, 1, 1], initial=0))
OPEN_GOP = ["-x264-params", "open-gop=1:scenecut=0:b-adapt=0"]


def video(path, *options, **settings):
    return encode(path, numbered(COUNT), "-g", 12, *options, **settings)


def joined_late(path):
    """A broadcast, recorded from between two key frames."""
    data = video(path, *OPEN_GOP).read_bytes()
    path.write_bytes(data[len(data) // 5 // 188 * 188 :])


def clock_restarts(path):
    path.write_bytes(2 * video(path).read_bytes())


CODECS = {
    "h264.mp4": video,
    "hevc.mp4": lambda path: video(path, "-x265-params", "log-level=0", codec="libx265"),
    "vp9.webm": lambda path: video(path, "-cpu-used", 5, codec="libvpx-vp9"),
    "av1.mkv": lambda path: video(path, "-preset", 12, codec="libsvtav1"),
}
ODDITIES = {
    "open-gop.ts": lambda path: video(path, *OPEN_GOP),
    "variable-rate.mp4": lambda path: video(path, slots=UNEVEN),
    "variable-rate.mkv": lambda path: video(path, slots=UNEVEN),
    "edit-list.mp4": lambda path: remux(video(path.with_stem("whole"), *OPEN_GOP), path, hidden=0.68),
    "rotated.mp4": lambda path: remux(video(path.with_stem("whole")), path, rotation=90),
    "b-frames.avi": video,
    "gradual-refresh.mp4": lambda path: video(path, "-x264-params", "intra-refresh=1"),
    "no-times.h264": video,
    "joined-late.ts": joined_late,
    "clock-restarts.ts": clock_restarts,
    "animation.gif": lambda path: video(path, codec="gif", pix_fmt="rgb8"),
}


def contents(frames):
    return [(frame.index, frame.time, hash(frame.image.tobytes())) for frame in frames]


@pytest.mark.parametrize("name", CODECS | ODDITIES)
def test_random_seeks_and_a_backwards_read_give_the_frames_of_a_straight_read(tmp_path, name):
    (CODECS | ODDITIES)[name](tmp_path / name)
    straight = contents(read(tmp_path / name))
    choose = random.Random(0).randrange
    with open_source(tmp_path / name) as source:
        assert list(source.times) == [time for _, time, _ in straight]
        assert source.times[0] == 0 and (np.diff(source.times) > 0).all()
        for _ in range(200 if name in CODECS else 15):
            first = choose(source.count - 1)
            source.seek(first, first + 1)
            assert contents(source) == straight[first : first + 2]
        source.seek(source.count - 1, 0)
        assert contents(source) == straight[::-1]


@pytest.mark.parametrize("name", ODDITIES)
def test_frames_are_numbered_as_opencv_numbers_them(tmp_path, name):
    ODDITIES[name](tmp_path / name)
    ours, (theirs, _) = [frame.image for frame in read(tmp_path / name)], decode(tmp_path / name)
    assert np.shape(ours) == np.shape(theirs)
    assert np.abs(np.array(ours, int) - theirs).mean(axis=(1, 2, 3)).max() < 1


@pytest.fixture
def decoded(monkeypatch):
    """A weak reference to each frame that is decoded, which lives as long as the frame is held."""
    references = []

    def watched(*fields):
        references.append(weakref.ref(frame := Decoded(*fields)))
        return frame

    monkeypatch.setattr(videofile, "Decoded", watched)
    return references


def test_reading_backwards_holds_no_more_than_its_budget_however_far_apart_the_key_frames(
    tmp_path, monkeypatch, decoded
):
    monkeypatch.setattr(videofile, "BACKWARDS_BYTES", 10 * 192 * 64 * 3 // 2)
    recording = videofile.VideoFile(video(tmp_path / "a.mp4", "-g", 1000, "-sc_threshold", 0))
    held, frames = [], []
    for frame in recording.backwards(5, COUNT):
        held.append(sum(reference() is not None for reference in decoded))
        frames.append(frame)
    assert stamps(frames) == list(range(COUNT - 1, 4, -1))
    assert max(held) == 9  # the tenth has just been converted, and let go


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_late_start_does_not_decode_what_comes_before(tmp_path, monkeypatch, name):
    path, counted, original = encode(tmp_path / name, numbered(300), "-g", 12), [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda *args: (counted.append(1) or f for f in original(*args)))
    assert stamps(read(path, start=290)) == list(range(290, 300))
    assert len(counted) < 40


def test_a_cut_file_counts_the_frames_that_it_has_and_still_reports_the_cut(tmp_path):
    path = video(tmp_path / "a.mp4", "-movflags", "faststart", "-bf", 0)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with open_source(path) as source:
        last = source.count - 1
        source.seek(last, last - 1)
        assert stamps(source) == [last, last - 1]
        source.seek(last)
        with pytest.raises(SourceError, match=f"after {source.count} of about {COUNT}"):
            list(source)


def test_images_and_arrays_seek_as_video_does(tmp_path):
    images = [flat(value) for value in range(9)]
    for value, image in enumerate(images):
        save(tmp_path / f"{value}.png", image)
    for where in (tmp_path, images, np.array(images)):
        with open_source(where, start=2, end=7, fps=2) as source:
            assert (source.count, source.times[8], source.read().index) == (9, 4, 2)
            source.seek(8, 6)
            assert [(f.index, f.time, f.image[0, 0]) for f in source] == [(8, 4, 8), (7, 3.5, 7), (6, 3, 6)]
            source.seek(5)
            assert [frame.index for frame in source] == [5, 6]


def test_a_seek_that_cannot_be_made_is_refused_and_changes_nothing():
    with open_source([flat(0)] * 3) as source:
        for place in ([3], [-1], [0, 3], [1.5]):
            with pytest.raises(InputError, match="has frames 0 to 2"):
                source.seek(*place)
        assert len(list(source)) == 3
    with open_source(iter([flat(0)])) as source, pytest.raises(StateError, match="only be read once"):
        source.seek(0)


def test_a_file_is_scanned_once_until_it_changes(tmp_path, monkeypatch):
    path, scans, scan = video(tmp_path / "clip.mp4"), [], videofile.scan
    monkeypatch.setattr(videofile, "scan", lambda path: scans.append(path) or scan(path))
    assert [stamps(read(path, start=start))[0] for start in (30, 50)] == [30, 50]
    assert len(scans) == 1
    encode(path, numbered(COUNT)[10:], "-g", 7)
    assert stamps(read(path, start=30)) == list(range(40, COUNT))


@pytest.mark.parametrize("name", ["h264.mp4", "open-gop.ts", "b-frames.avi", "no-times.h264"])
def test_nearby_frames_are_exact_and_serve_other_readers_without_decoding(name, tmp_path, monkeypatch):
    path = tmp_path / name
    (CODECS | ODDITIES)[name](path)
    straight = contents(read(path))
    with open_source(path) as first, open_source(path) as second:
        file, asked = first.recording, iter(range(COUNT))
        for index in random.Random(0).choices(range(COUNT), k=20):
            file.keep_at_hand(range(max(index - 9, 0), min(index + 9, COUNT)))
            assert contents(file.forwards(index, index + 1)) == [straight[index]]
            file.fill_nearby(lambda: next(asked, 1) % 5 == 0)
        file.keep_at_hand(range(20, 50))
        file.fill_nearby(lambda: False)
        assert [index for index in range(COUNT) if file.nearby.get(index)] == [0, *range(20, 50)]
        monkeypatch.setattr(Decoder, "packets", None)
        second.seek(49, 20)
        assert contents(second) == straight[49:19:-1]


def test_strides_forwards_are_exact_and_leave_out_frames_that_none_builds_on(tmp_path, decoded):
    path = video(tmp_path / "a.mp4", "-g", 36, "-x264-params", "scenecut=0:b-adapt=0")
    straight, recording = contents(read(path)), videofile.VideoFile(path)
    assert contents(recording.forwards(37, 38)) == [straight[37]]
    decoded.clear()
    for index in (53, 54, 55, 70, 71):
        assert contents(recording.forwards(index, index + 1)) == [straight[index]]
    assert len(decoded) < 71 - 37


def test_filling_ahead_first_costs_steps_forwards_no_jump(tmp_path, monkeypatch):
    recording = videofile.VideoFile(video(tmp_path / "a.mp4", "-g", 36))
    recording.keep_at_hand(range(20, 70))
    next(recording.forwards(50, 51))
    monkeypatch.setattr(Decoder, "jump", None)
    for index in range(51, 60):
        recording.fill_nearby(lambda: True, index)
        assert stamps(recording.forwards(index, index + 1)) == [index]
