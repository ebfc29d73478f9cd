"""`--find`, on a file and on a source that is read once."""

from pathlib import Path

import numpy as np
import pytest

from tests.cli.test_results import succeed
from tests.engine.scenes import BACKGROUND
from tests.media.footage import decode, encode
from tracker.bench.datasets.load import load_dataset
from tracker.media.sources import open_source


@pytest.fixture(params=["file", "camera"])
def source(request, monkeypatch):
    """What to give the command for some frames."""

    def give(frames):
        if request.param == "camera":
            monkeypatch.setattr(
                "tracker.runs.steps.open_source", lambda _, **options: open_source(iter(frames), **options)
            )
        return encode("clip.mp4", frames)

    return give


def test_one_command_hides_a_face(run, source, otb, weights):
    (david,) = load_dataset(otb / "David").sequences
    succeed(
        run,
        "track",
        source(list(david.frames(range(130, 170)))),
        "--find",
        "faces",
        "--effect",
        "fill",
        "--video",
        "a.mp4",
    )
    for picture, (x, y, w, h) in zip(decode("a.mp4")[0], david.boxes[130:170].astype(int), strict=True):
        assert picture[y + h // 5 : y + h - h // 5, x + w // 5 : x + w - w // 5].max() < 20 < np.mean(picture)


def test_finding_no_face_is_an_error_and_leaves_no_video(run, source, weights):
    done = run("track", source([BACKGROUND] * 6), "--find", "faces", "--effect", "blur", "--video", "a.mp4")
    assert done.status == 1 and "no faces were found" in done.lines[-1]
    assert not Path("a.mp4").exists()
