"""Folders and globs of images, as cameras and microscopes write them."""

import numpy as np
import pytest
from PIL import Image

from tests.media.footage import flat, read_until_error, save, scene, values
from tracker.base.errors import InputError, SourceError
from tracker.base.limits import MAX_FRAME_SIDE
from tracker.media.images import list_images, read_image
from tracker.media.sources import open_source


def test_numbers_sort_as_numbers_whatever_the_case_and_suffix(tmp_path):
    names = ["img1.png", "IMG2.PNG", "img03.bmp", "img10.tif", "img100.png"]
    for value, name in enumerate(names):
        save(tmp_path / name, flat(value))
    assert [path.name for path in list_images(tmp_path)] == names
    assert values(tmp_path) == [0, 1, 2, 3, 4]


def test_stray_files_are_ignored(tmp_path, caplog):
    for value in range(3):
        save(tmp_path / f"{value}.png", flat(value))
    for name in ("Thumbs.db", ".DS_Store", "._0.png", "notes.txt", "1.png.xmp"):
        (tmp_path / name).write_bytes(b"junk")
    (tmp_path / "4.png").mkdir()
    save(tmp_path / "preview.png", flat(99)[:5])
    assert values(tmp_path) == [0, 1, 2]
    assert "preview.png" in caplog.text


@pytest.mark.parametrize("name", ["é 東京", "run [2]", "100%d", "a:b", "7", "\udce9"])
def test_any_spelling_of_a_path_works(tmp_path, monkeypatch, name):
    for value in range(3):
        save(tmp_path / name / f"ü{value}.png", flat(value))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for spelling in (name, f"./{name}/", tmp_path / name, f"{name}/*.png", f"~/{name}/ü?.png"):
        assert values(spelling) == [0, 1, 2]


def test_a_glob_picks_one_channel(tmp_path):
    for time in (1, 2, 10):
        for channel in (1, 2):
            save(tmp_path / f"t{time}_c{channel}.tif", flat(10 * time + channel))
    assert values(str(tmp_path / "*_c2.tif")) == [12, 22, 102]


def test_a_range_keeps_the_source_numbering_and_rate(tmp_path):
    for value in range(6):
        save(tmp_path / f"{value}.png", flat(value))
    with open_source(tmp_path, start=2, end=4, fps=4) as source:
        assert source.length == 2
        assert [(frame.index, frame.time, frame.image[0, 0]) for frame in source] == [
            (2, 0.5, 2),
            (3, 0.75, 3),
        ]
    with pytest.raises(SourceError, match="no frames from frame 6 on"):
        values(tmp_path, start=6)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
def test_sixteen_bits_are_kept(tmp_path, suffix):
    image = read_image(save(tmp_path / f"a{suffix}", flat(4001, np.uint16)))
    assert (image.dtype, image[0, 0]) == (np.uint16, 4001)


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)
    assert read_image(tmp_path / "a.jpg").shape == (40, 20, 3)


def test_a_grey_image_among_colour_ones_gets_three_channels(tmp_path):
    save(tmp_path / "0.png", np.dstack([flat(1)] * 3))
    save(tmp_path / "1.png", flat(2))
    with open_source(tmp_path) as source:
        assert [frame.image.shape for frame in source] == [(24, 32, 3)] * 2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_damaged_image_is_named_after_the_frames_before_it(tmp_path, suffix, share):
    paths = [save(tmp_path / f"{index}{suffix}", scene().frame(index)) for index in range(4)]
    data = paths[2].read_bytes()
    paths[2].write_bytes(data[: int(share * len(data))])
    assert read_until_error(tmp_path, SourceError, f"2{suffix} is damaged") == 2


def test_an_image_of_another_size_is_named_with_both_sizes(tmp_path):
    save(tmp_path / "0.png", flat(0))
    save(tmp_path / "1.png", flat(0)[:10])
    assert read_until_error(tmp_path, InputError, "1.png is 32x10, but .* 32x24") == 1


def test_a_frame_past_the_size_limit_is_refused(tmp_path):
    save(tmp_path / "0.png", np.zeros((2, MAX_FRAME_SIDE + 1), np.uint8))
    assert read_until_error(tmp_path, InputError, "past the limit") == 0


def test_an_otb_folder_gives_its_annotated_range_and_ground_truth(otb):
    with open_source(otb / "David") as source:
        assert (source.length, source.files[0].name) == (471, "0300.jpg")
    with open_source(otb / "Jogging") as source:
        assert [truth.shape for truth in source.truth] == [(307, 4)] * 2
