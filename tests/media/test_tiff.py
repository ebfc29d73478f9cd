"""TIFF stacks, as microscopes and their programs write them."""

import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import tracker
from tests.media.footage import flat, read, read_until_error, save, scene, values
from tracker.base.errors import InputError, SourceError
from tracker.base.opencv import cv2
from tracker.media.images import read_image
from tracker.media.sources import open_source


def labelled(axes):
    """Five times, three slices and two channels, whose pixels read 100 * time + 10 * slice + channel."""
    sizes, weights = {"T": 5, "Z": 3, "C": 2}, {"T": 100, "Z": 10, "C": 1}
    places = np.indices([sizes[axis] for axis in axes])
    levels = sum(weights[axis] * place for axis, place in zip(axes, places, strict=True))
    return np.uint16(levels[..., None, None] + flat(0))


def write(path, axes, **options):
    tifffile.imwrite(
        path, labelled(axes), photometric="minisblack", metadata={"axes": axes + "YX"}, **options
    )
    return path


def cut(path, share):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    return path


TIMES = [0, 100, 200, 300, 400]


@pytest.fixture
def stack(tmp_path):
    """Forty 16-bit pages, each with its directory ahead of its pixels, as ImageJ's first page has."""
    pages = [Image.fromarray(flat(1000 + index, np.uint16)) for index in range(40)]
    pages[0].save(tmp_path / "cells é.tif", save_all=True, append_images=pages[1:])
    return tmp_path / "cells é.tif"


def test_a_stack_is_read_at_its_own_depth_from_any_page_either_way(stack):
    assert values(stack) == values(stack.parent) == list(range(1000, 1040))
    assert values(stack, start=5, end=21) == list(range(1005, 1021))
    with open_source(stack) as source:
        source.seek(39, 37)
        assert [frame.image[0, 0] for frame in source] == [1039, 1038, 1037]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("one-directory.tif", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("zstd.tif", {"compression": "zstd"}),
        ("lzw.tif", {"compression": "lzw", "predictor": True}),
        ("tiled.tif", {"tile": (16, 16)}),
        ("big.btf", {"bigtiff": True}),
    ],
)
def test_every_way_of_storing_a_stack_gives_its_frames(tmp_path, name, options):
    assert values(write(tmp_path / name, "T", **options)) == TIMES


def test_pages_that_were_appended_one_by_one_are_frames_and_a_preview_is_not(tmp_path):
    for level in TIMES:
        tifffile.imwrite(tmp_path / "a.tif", flat(level, np.uint16), append=True)
    tifffile.imwrite(tmp_path / "a.tif", flat(9)[:6, :8], append=True, subfiletype=1)
    assert values(tmp_path / "a.tif") == TIMES


def test_half_precision_is_read_as_single(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", labelled("T").astype(np.float16))
    assert values(tmp_path / "a.tif") == TIMES
    assert read(tmp_path / "a.tif")[0].image.dtype == np.float32


def test_deep_colour_is_bgr_whether_planar_or_not_in_a_stack_or_alone(tmp_path):
    rgb = np.random.default_rng(0).integers(0, 2**16, (5, 24, 32, 3), np.uint16)
    planar = {"photometric": "rgb", "planarconfig": "separate"}
    tifffile.imwrite(tmp_path / "planar.tif", np.moveaxis(rgb, 3, 1), **planar)
    cv2.imwritemulti(str(tmp_path / "opencv.tif"), list(rgb[..., ::-1]))
    for name in ("planar.tif", "opencv.tif"):
        assert np.array_equal([frame.image for frame in read(tmp_path / name)], rgb[..., ::-1])
        assert np.array_equal([frame.image for frame in read(tmp_path / name, channel=0)], rgb[..., 0])
    tifffile.imwrite(tmp_path / "one.tif", np.moveaxis(rgb[0], 2, 0), **planar)
    assert np.array_equal(read_image(tmp_path / "one.tif"), rgb[0, ..., ::-1])


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "CMYK", "YCbCr"])
def test_a_picture_in_any_mode_looks_as_pillow_shows_it(tmp_path, mode):
    picture = Image.fromarray(scene().frame(0)).convert(mode)
    picture.save(tmp_path / "a.tif")
    image = np.atleast_3d(read_image(tmp_path / "a.tif"))[..., ::-1]
    assert np.abs(image - np.array(picture.convert("RGB"), int)).max() <= 2


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_page_is_turned_upright(tmp_path, orientation):
    picture = Image.fromarray(np.arange(6, dtype=np.uint8).reshape(2, 3))
    picture.getexif()[0x0112] = orientation
    picture.save(tmp_path / "a.tif", exif=picture.getexif())
    assert np.array_equal(read_image(tmp_path / "a.tif"), ImageOps.exif_transpose(picture))


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZC", {"imagej": True}),
        ("TZC", {"imagej": True, "truncate": True}),
        ("TCZ", {"ome": True}),
        ("CZT", {"ome": True}),
        ("ZTC", {}),
    ],
)
def test_a_hyperstack_is_read_along_time_once_a_channel_and_a_slice_are_chosen(tmp_path, axes, options):
    path = write(tmp_path / "a.tif", axes, **options)
    assert values(path, channel=1, slice=2) == [time + 21 for time in TIMES]
    with pytest.raises(SourceError, match="2 channels and 3 slices: choose with --channel N and --slice N"):
        open_source(path)
    with pytest.raises(SourceError, match="has 3 slices: choose with --slice N"):
        open_source(path, channel=0)
    with pytest.raises(InputError, match="no channel 2: its channels are 0 to 1"):
        open_source(path, channel=2, slice=0)


def test_a_stack_without_time_is_read_along_its_slices(tmp_path):
    assert values(write(tmp_path / "a.tif", "Z", imagej=True)) == [0, 10, 20]
    assert values(write(tmp_path / "b.tif", "ZC", imagej=True), channel=1) == [1, 11, 21]


def test_channels_inside_each_pixel_and_unnamed_axes_are_chosen_too(tmp_path):
    inside = np.moveaxis(labelled("TC"), 1, 3)
    tifffile.imwrite(tmp_path / "a.tif", inside, photometric="minisblack", planarconfig="contig", ome=True)
    tifffile.imwrite(tmp_path / "b.tif", labelled("TC"))
    for name in ("a.tif", "b.tif"):
        assert values(tmp_path / name, channel=1) == [time + 1 for time in TIMES]
        with pytest.raises(SourceError, match="has 2 channels"):
            open_source(tmp_path / name)


def test_a_folder_with_a_stack_for_each_moment_takes_the_same_choice(tmp_path):
    for time, planes in enumerate(labelled("TZC")):
        tifffile.imwrite(tmp_path / f"t{time}.tif", planes, imagej=True, metadata={"axes": "ZCYX"})
    assert values(tmp_path, channel=1, slice=2) == [time + 21 for time in TIMES]
    assert read_until_error(tmp_path, SourceError, "2 channels and 3 slices") == 0


def test_several_stage_positions_are_not_run_together(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.ome.tif") as file:
        for _ in range(2):
            file.write(labelled("T"), metadata={"axes": "TYX"})
    with pytest.raises(SourceError, match="2 separate stacks"):
        open_source(tmp_path / "a.ome.tif")


def scaled(path, **options):
    """The time of a small stack's second frame, and its pixel."""
    tifffile.imwrite(path, np.zeros((2, 8, 8), np.uint8), **options)
    with open_source(path) as frames:
        return frames.times[1], frames.scale


@pytest.mark.parametrize(
    ("unit", "seconds"),
    [
        *zip(["ys", "zs", "as", "fs", "ps", "ns", "µs", "ms"], np.logspace(-24, -3, 8), strict=True),
        *zip(["cs", "ds", "s", "das", "hs"], np.logspace(-2, 2, 5), strict=True),
        *zip(["ks", "Ms", "Gs", "Ts", "Ps", "Es", "Zs", "Ys"], np.logspace(3, 24, 8), strict=True),
        *[("min", 60), ("h", 3600), ("d", 86400)],
    ],
)
def test_every_unit_of_time_that_ome_has_is_read(tmp_path, unit, seconds):
    step = {"TimeIncrement": 3, "TimeIncrementUnit": unit}
    moments = {"Plane": {"DeltaT": [1, 4], "DeltaTUnit": [unit] * 2}}
    for tags in (step, moments):
        time, _ = scaled(tmp_path / "a.ome.tif", metadata={"axes": "TYX"} | tags)
        assert time / seconds == pytest.approx(3)


@pytest.mark.parametrize(
    ("unit", "seconds"),
    [
        ("ds", 0.1),
        ("Ms", 1e-3),
        ("MSEC", 1e-3),
        ("us", 1e-6),
        ("m", 60),
        ("Mins", 60),
        ("hrs", 3600),
        ("days", 86400),
    ],
)
def test_imagejs_unit_of_time_is_read_as_people_type_it(tmp_path, unit, seconds):
    time, _ = scaled(tmp_path / "a.tif", imagej=True, metadata={"axes": "TYX", "finterval": 3, "tunit": unit})
    assert time / seconds == pytest.approx(3)


@pytest.mark.parametrize(
    ("unit", "millimetres"),
    [("pm", 1e-9), ("Å", 1e-7), ("dm", 100), ("Mm", 1e9), ("thou", 0.0254), ("ft", 304.8)],
)
def test_a_pixels_height_may_have_another_of_omes_units_than_its_width(tmp_path, unit, millimetres):
    sides = {"PhysicalSizeX": 1, "PhysicalSizeXUnit": "mm", "PhysicalSizeY": 2, "PhysicalSizeYUnit": unit}
    _, pixel = scaled(tmp_path / "a.ome.tif", metadata={"axes": "TYX"} | sides)
    assert (pixel.width, pixel.height / millimetres, pixel.unit) == (1, pytest.approx(2), "mm")


def test_track_follows_the_chosen_channel(tmp_path):
    frames = np.array([[np.zeros_like(frame[..., 1]), frame[..., 1]] for frame in scene()][:5])
    tifffile.imwrite(tmp_path / "a.tif", frames, imagej=True, metadata={"axes": "TCYX"})
    steps = list(tracker.track(tmp_path / "a.tif", scene().boxes(0)[0], tracker="kcf", channel=1))
    assert np.array_equal([step.frame for step in steps], frames[:, 1])


def test_a_choice_that_means_nothing_is_refused(stack, tmp_path):
    for source, choice, message in [
        (stack, {"slice": 1}, "only slice 0"),
        (stack, {"channel": -1}, "channel must be"),
        ([flat(0)], {"channel": 0}, "only in TIFF"),
        (save(tmp_path / "a.png", flat(0)), {"slice": 0}, "only in TIFF"),
    ]:
        with pytest.raises(InputError, match=message):
            read(source, **choice)


def test_a_truncated_stack_is_an_error_after_its_whole_pages(stack):
    assert read_until_error(cut(stack, 41 / 80), SourceError, "page 20 .* truncated") == 20


@pytest.mark.parametrize(
    "options",
    [{}, {"ome": True}, {"imagej": True}, {"imagej": True, "truncate": True}, {"compression": "zlib"}],
)
@pytest.mark.parametrize("axes", ["T", "TC"])
def test_a_cut_file_is_never_taken_for_a_shorter_one(tmp_path, options, axes):
    with pytest.raises(SourceError, match="truncated"):
        read(cut(write(tmp_path / "a.tif", axes, **options), 0.6), channel=0)


@pytest.mark.parametrize("data", [b"", b"not a TIFF", b"II*\0" + struct.pack("<IHI", 8, 0, 8)])
def test_a_tiff_that_is_empty_foreign_or_circular_is_an_error(tmp_path, data):
    (tmp_path / "a.tif").write_bytes(data)
    with pytest.raises(SourceError, match=r"a\.tif"):
        read(tmp_path / "a.tif")
