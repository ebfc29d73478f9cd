"""The examples in docs/switching.md run, and follow their target."""

import re
from pathlib import Path

import cv2
import pytest

from tracker.base.box import Box, iou

PAGE = Path(__file__).parents[2] / "docs" / "switching.md"
EXAMPLES = dict(
    re.findall(r"^## (\w+)\n\n```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL | re.MULTILINE)
)


@pytest.mark.parametrize("section", ["OpenCV", "dlib", "got10k"])
def test_example(section, tmp_path, frames, truth):
    if section == "got10k":
        pytest.importorskip("got10k", reason="needs the got10k extra")
    files = [str(tmp_path / f"{index}.jpg") for index in range(len(frames))]
    for file, frame in zip(files, frames, strict=True):
        cv2.imwrite(file, frame)
    names = {"frames": frames, "files": files, "box": tuple(map(round, truth[0]))}
    exec(EXAMPLES[section], names)
    assert iou(Box(*names["box"]), truth[-1]) > 0.6
