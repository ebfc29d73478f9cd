"""Write data/Balloon from the built-in scene. Run `python -m data.generate` in the project folder."""

from pathlib import Path

import numpy as np

from tracker.base.opencv import cv2
from tracker.media.annotations import ONE_BASED
from tracker.media.demo.scene import Scene

FOLDER = Path(__file__).parent / "Balloon"
SCENE = Scene((480, 270), length=80)

if __name__ == "__main__":
    (FOLDER / "img").mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(SCENE, 1):
        jpeg = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
        (FOLDER / "img" / f"{number:04d}.jpg").write_bytes(jpeg.tobytes())
    boxes = np.array([SCENE.boxes(index)[0] for index in range(len(SCENE))])
    np.savetxt(FOLDER / "groundtruth_rect.txt", boxes + ONE_BASED, fmt="%.2f", delimiter=",")
