"""A video is read as a player shows it, and written to look the same."""

import json
import shutil
import struct

import numpy as np
import pytest

from tests.media.footage import decode, encode, ffmpeg, numbered, read, with_matrix
from tests.media.test_writing import copy
from tracker import Project
from tracker.base.opencv import cv2
from tracker.media.libav import av
from tracker.media.sources import open_source

MATRICES = [(a, 0, 0, d) for a in (1, -1) for d in (1, -1)] + [(0, b, c, 0) for b in (1, -1) for c in (1, -1)]
PATCHES = np.uint8([(40, 40, 200), (60, 170, 50), (190, 90, 40), (110, 150, 215), (120, 120, 120)])


def with_aperture(path, left, top, width, height, stored=(192, 64)):
    """Give an MP4, whose index must come last, a clean aperture."""
    data = bytearray(path.read_bytes())
    offsets = (2 * left + width - stored[0], 2, 2 * top + height - stored[1], 2)
    aperture = struct.pack(">I4s8i", 40, b"clap", width, 1, height, 1, *offsets)
    at = data.rindex(b"avcC") - 4
    data[at:at] = aperture
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        size = data.rindex(name, 0, at) - 4
        struct.pack_into(">I", data, size, struct.unpack_from(">I", data, size)[0] + len(aperture))
    path.write_bytes(data)
    return path


def chart(width, height):
    return cv2.resize(PATCHES[None], (width, height), interpolation=cv2.INTER_NEAREST)


def patches_in(image):
    return image[len(image) // 2, image.shape[1] // 10 :: image.shape[1] // 5].astype(int)


@pytest.mark.parametrize("matrix", MATRICES)
def test_every_turn_and_mirroring_is_ffmpegs(tmp_path, matrix):
    path = with_matrix(encode(tmp_path / "a.mp4", numbered(2)), *matrix)
    shown = cv2.imread(str(ffmpeg("-i", path, "-frames:v", 1, tmp_path / "a.png")))
    assert np.abs(read(path)[0].image - shown.astype(int)).mean() < 3


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_what_the_file_crops_away_is_neither_read_nor_written(tmp_path, suffix):
    whole = encode(tmp_path / "whole.mp4", numbered(3))
    path = with_aperture(shutil.copy(whole, tmp_path / "a.mp4"), 20, 4, 100, 50)
    with av.open(path) as source, av.open(path := tmp_path / f"b{suffix}", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda packet: packet.size, source.demux(video=0)):
            packet.stream = stream
            output.mux(packet)
    assert np.array_equal(read(path)[2].image, read(whole)[2].image[4:54, 20:120])
    assert np.shape(decode(copy(path, tmp_path / "out.mp4"))[0]) == (3, 50, 100, 3)


@pytest.mark.parametrize("matrix", MATRICES)
def test_a_project_of_format_1_keeps_its_boxes_on_the_same_things(tmp_path, matrix):
    stored = np.zeros((64, 192, 3), np.uint8)
    stored[10:30, 40:70] = 255
    path = with_matrix(with_aperture(encode(tmp_path / "a.mp4", [stored] * 2), 20, 4, 100, 50), *matrix)
    with av.open(path) as video:  # as the release that wrote that format read it
        earlier = np.rot90(stored[..., 0], round(next(video.decode(video=0)).rotation / 90))
    box, shown = (cv2.boundingRect(np.uint8(image > 128)) for image in (earlier, read(path)[0].image[..., 0]))
    solved = {
        "first": 1,
        "last": 1,
        "before": box,
        "after": None,
        "tracker": "kcf",
        "rows": [[*box, 0.75, 1, 0]],
    }
    old = {
        "kind": "kcf-tracker project",
        "format": 1,
        "source": {"path": "a.mp4", "frames": 2, "width": earlier.shape[1], "height": earlier.shape[0]},
        "tracker": "kcf",
        "calibration": {"origin": [box[0] + box[2] / 2, box[1] + box[3] / 2]},
        "targets": [{"id": 1, "marks": [{"frame": 0, "box": box}], "solved": [solved]}],
    }
    (saved := tmp_path / "a.json").write_text(json.dumps(old))
    for _ in ("migrated", "saved again"):
        project = Project.load(saved)
        table = project.table()
        assert np.column_stack([table[name] for name in "xywh"]).tolist() == [list(shown)] * 2
        assert (table["confidence"][1], project.calibration.origin) == (
            0.75,
            (table["cx"][0], table["cy"][0]),
        )
        project.save(saved)
    assert json.loads((tmp_path / "a.kept-1.json").read_text()) == json.loads(json.dumps(old))


@pytest.mark.parametrize("curve", ["arib-std-b67", "smpte2084"])
def test_hdr_keeps_its_colours_as_ordinary_video(tmp_path, curve):
    to_hdr = f"format=gbrp,zscale=pin=709:tin=709:m=2020_ncl:p=2020:t={curve}:r=tv:npl=203,format=yuv420p10le"
    tags = "-color_primaries", "bt2020", "-color_trc", curve, "-colorspace", "bt2020nc"
    path = ffmpeg("-vf", to_hdr, *tags, tmp_path / "a.mov", pictures=[chart(160, 32)] * 2)
    written = copy(path, tmp_path / "out.mp4")
    for video in (path, written):
        assert patches_in(read(video)[0].image) == pytest.approx(PATCHES, abs=9)
    with av.open(written) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.color_trc, codec.color_primaries) == (1, 1)


@pytest.mark.parametrize(("size", "matrix", "tag"), [((1280, 720), "bt709", 1), ((720, 576), "bt601", 6)])
def test_untagged_video_has_the_matrix_that_players_assume(tmp_path, size, matrix, tag):
    filters = f"scale=out_color_matrix={matrix}:flags=accurate_rnd,format=yuv420p"
    filters += ",setparams=colorspace=unknown"
    path = ffmpeg("-vf", filters, tmp_path / "a.mp4", pictures=[chart(*size)])
    written = copy(path, tmp_path / "out.mp4")
    for video in (path, written):
        assert patches_in(read(video)[0].image) == pytest.approx(PATCHES, abs=7)
    with av.open(written) as video:
        assert video.streams.video[0].codec_context.colorspace == tag


def test_wide_primaries_are_kept_as_a_tag(tmp_path):
    path = encode(tmp_path / "a.mp4", numbered(2), "-color_primaries", "smpte432")
    with av.open(copy(path, tmp_path / "out.mp4")) as video:
        assert video.streams.video[0].codec_context.color_primaries == 12


def test_ycgco_is_read_by_its_own_matrix_and_no_other_matrix_is_an_error(tmp_path):
    filters = "scale=out_color_matrix=bt709,format=yuv420p,colorspace=iall=bt709:all=bt709:space=ycgco"
    path = ffmpeg("-vf", filters, "-colorspace", "ycgco", tmp_path / "a.mkv", pictures=[chart(160, 32)])
    assert patches_in(read(path)[0].image) == pytest.approx(PATCHES, abs=6)
    for matrix in range(15):
        tags = f"h264_mp4toannexb,h264_metadata=matrix_coefficients={matrix or 2}"
        tags += ":transfer_characteristics=3:colour_primaries=3"
        assert read(ffmpeg("-i", path, "-c", "copy", "-bsf:v", tags, tmp_path / "b.h264"))[0].image.std() > 20


def test_interlaced_video_loses_its_combing_and_is_the_same_however_it_is_reached(tmp_path):
    fields = np.zeros((40, 64, 192, 3), np.uint8)
    for index, field in enumerate(fields):
        field[24:56, 4 * index : 4 * index + 30] = 255
    options = "-vf", "tinterlace=interleave_top,format=yuv420p", "-flags", "+ildct+ilme", "-crf", 5, "-g", 6
    path = ffmpeg(*options, tmp_path / "a.mp4", pictures=fields, fps=50)
    pictures = np.array([frame.image for frame in read(path)])
    assert np.abs(pictures[1:-1] - fields[2:-2:2].astype(int)).mean() < 2
    with open_source(path) as source:
        for first, last in ((19, 0), (7, 7), (12, 6), (5, 19)):
            source.seek(first, last)
            assert np.array_equal(
                [frame.image for frame in source],
                pictures[np.linspace(first, last, abs(last - first) + 1, dtype=int)],
            )
