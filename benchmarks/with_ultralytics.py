"""Our boxes from an ONNX file against Ultralytics' own, for small models that it trains on generated shapes.

python -m benchmarks.with_ultralytics FOLDER

Run it with an interpreter that has Ultralytics. The data and the models are kept in FOLDER.
"""

import sys
from pathlib import Path

import numpy as np
from ultralytics import YOLO

from tracker.base.opencv import cv2
from tracker.results.table import overlaps
from tracker.runs.finding.yolo import Yolo

_SIZE = 160, 96
# Each model with the options of an export. The first gives the raw layout, and the others the end-to-end one.
_EXPORTS = ("yolo11n", {}), ("yolo11n", {"nms": True}), ("yolo26n", {"nms": False})


def shapes(rng: np.random.Generator) -> tuple[np.ndarray, str]:
    """A picture of a red disc and a blue square, and its labels."""
    picture, lines = rng.integers(80, 140, (*_SIZE[::-1], 3), np.uint8), []
    for number in range(2):
        radius, x, y = (
            int(rng.integers(10, 20)),
            int(rng.integers(20, 60)) + 80 * number,
            int(rng.integers(22, 74)),
        )
        if number:
            cv2.rectangle(picture, (x - radius, y - radius), (x + radius, y + radius), (220, 60, 30), -1)
        else:
            cv2.circle(picture, (x, y), radius, (30, 40, 220), -1)
        lines.append(" ".join(map(str, [number, *np.divide((x, y, 2 * radius, 2 * radius), _SIZE * 2)])))
    return picture, "\n".join(lines)


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for kind in ("images", "labels"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    for number in range(96):
        picture, labels = shapes(rng)
        cv2.imwrite(str(folder / f"images/{number}.png"), picture)
        (folder / f"labels/{number}.txt").write_text(labels)
    (data := folder / "data.yaml").write_text("train: images\nval: images\nnames: [disc, square]\n")
    for name, options in _EXPORTS:
        if not (weights := folder / name / "weights/best.pt").exists():
            settings = {"epochs": 25, "imgsz": 96, "batch": 8, "nbs": 8, "mosaic": 0, "workers": 0}
            YOLO(f"{name}.yaml").train(
                data=data, project=folder, name=name, val=False, plots=False, **settings
            )
        file = YOLO(weights).export(format="onnx", imgsz=96, simplify=False, **options)
        theirs, ours, matches, counts = YOLO(file), Yolo(Path(file)), [], np.zeros(2, int)
        for picture in (shapes(rng)[0] for _ in range(50)):
            expected, found = theirs(picture, agnostic_nms=True, verbose=False)[0].boxes, ours(picture)
            counts += len(expected), len(found.boxes)
            for (left, top, right, bottom), number in zip(expected.xyxy.tolist(), expected.cls, strict=True):
                same_class = np.equal(found.labels, ours.names[int(number)]) if found.labels else False
                box = np.array([[left, top, right - left, bottom - top]])
                matches.append((overlaps(found.boxes, box) * same_class).max(initial=0))
        print(
            f"{name} {options}: {counts[0]} boxes of theirs and {counts[1]} of ours. IoU: least and median",
            np.percentile(matches, (0, 50)).round(4),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
