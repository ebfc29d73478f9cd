"""Whatever face the detector sees is hidden on that frame, and little else is."""

import cv2
import numpy as np
import pytest

from benchmarks.cover import covers_of
from tests.engine.scenes import texture
from tracker import Project
from tracker.bench.datasets.load import load_dataset
from tracker.media.sources import open_source
from tracker.runs.finding.faces import FaceDetector
from tracker.runs.finding.found import CONFIRMED
from tracker.runs.finding.yunet import YuNet

WALLS = [texture(seed, 270, 480) // 3 + light for seed, light in ((1, 50), (2, 130))]
SIDE = 80


@pytest.fixture(scope="module")
def face(otb, weights):
    (david,) = load_dataset(otb / "David").sequences
    x, y, w, h = david.boxes[240].astype(int)
    return cv2.resize(david.frame(240)[y - 10 : y + h + 10, x - 15 : x + w + 15], (SIDE, SIDE))


def showing(face, story, **options):
    """The frames on which a face shows. The story gives each frame's wall, and the corners of its faces."""
    frames = [WALLS[wall].copy() for wall, _ in story]
    for frame, (_, corners) in zip(frames, story, strict=True):
        for x, y in corners:
            frame[y : y + SIDE, x : x + SIDE] = face
    project = Project(frames, "fast")
    project.find("faces", **options)
    covers = list(covers_of(project))
    assert np.mean(covers) < 0.25
    return [
        index
        for index, (cover, (_, corners)) in enumerate(zip(covers, story, strict=True))
        if not all(cover[y + 25 : y + 60, x + 25 : x + 55].all() for x, y in corners)
    ]


ONE, TWO, MOVED = (0, [(30, 30)]), (0, [(30, 30), (300, 120)]), (1, [(70, 45)])


@pytest.mark.parametrize(
    "story",
    [[ONE] * 6 + [TWO] + [ONE] * 6, [ONE] * 7 + [TWO] * 2, [ONE] * 6 + [MOVED] * 3 + [ONE] * 6],
    ids=["one frame", "the last frames", "a short shot"],
)
def test_a_face_that_shows_briefly_is_covered(face, story):
    assert showing(face, story) == []


def test_looking_less_often_is_the_users_choice(face):
    assert showing(face, [ONE] * 6 + [TWO] + [ONE] * 6, every=5) == [6]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_face_on_its_side_or_upside_down_is_covered_from_when_it_comes(face, turns):
    story = [(0, [])] * 3 + [(0, [(200 + 3 * index, 90)]) for index in range(14)]
    assert showing(np.rot90(face, turns), story) == []


@pytest.mark.parametrize("side", [200, 400, 1080])
def test_a_face_that_overflows_a_square_picture_is_covered(face, side):
    project = Project([cv2.resize(face[14:-12, 13:-13], (side, side), interpolation=cv2.INTER_CUBIC)] * 2)
    project.find("faces")
    assert all(cover[side // 5 : -side // 5, side // 5 : -side // 5].all() for cover in covers_of(project))


def part_in(picture, box):
    left, top, right, bottom = np.clip([*box[:2], *(box[:2] + box[2:4])], 0, None).round().astype(int)
    return picture[top:bottom, left:right]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["crowd/MOT16-11.mp4", "faces/one_by_one.mp4"])
def test_every_clear_face_of_a_real_clip_is_black_in_the_video(crowd, weights, tmp_path, monkeypatch, name):
    """Those that the finder confirms count too, since no face that is seen from above scores 0.8."""
    clip = crowd.parent / name
    if not clip.exists():
        pytest.skip(f"there is no {name} beside TRACKER_CROWD")
    project, network, detect, reported, faces = Project(clip), YuNet(), FaceDetector.__call__, [], 0

    def noting(detector, image):
        reported.append(detect(detector, image))
        return reported[-1]

    monkeypatch.setattr(FaceDetector, "__call__", noting)
    project.find("faces")
    project.export(video=tmp_path / "hidden.mp4", effect="fill")
    with open_source(clip) as source, open_source(tmp_path / "hidden.mp4") as result:
        for frame, hidden, found in zip(source, result, reported, strict=True):
            brightness = hidden.image.max(axis=2)
            clear = [part_in(brightness, box) for box in network(frame.image, 0.8)]
            assert all((part < 30).mean() > 0.99 for part in clear), frame.index
            # Some of these are a few pixels wide, so the codec's noise counts for too much in a share.
            confirmed = [part_in(brightness, box) for box in found.boxes[found.scores >= CONFIRMED]]
            assert all(part.mean() < 30 for part in confirmed), frame.index
            faces += len(clear) + len(confirmed)
    assert faces > {"crowd": 200, "faces": 10}[clip.parent.name]


def test_a_face_is_covered_on_the_frame_after_a_cut_and_in_a_dissolve(face):
    shots = [WALLS[0].copy(), WALLS[1].copy()]
    shots[0][30 : 30 + SIDE, 30 : 30 + SIDE] = shots[1][150 : 150 + SIDE, 330 : 330 + SIDE] = face
    shares = [0] * 6 + [1] * 5 + [0.8, 0.6, 0.4, 0.2] + [0] * 5
    frames = [cv2.addWeighted(shots[0], 1 - share, shots[1], share, 0) for share in shares]
    project, network = Project(frames, "fast"), YuNet()
    project.find("faces")
    for frame, share, cover in zip(frames, shares, covers_of(project), strict=True):
        faces = network(frame, 0.8)[:, :4].round().astype(int)
        assert len(faces) or 0 < share < 1
        assert all(cover[y : y + h, x : x + w].all() for x, y, w, h in faces)


@pytest.mark.skipif(cv2.__version__ < "5", reason="OpenCV 4 refuses a model of open shape")
def test_the_network_gives_the_boxes_and_scores_that_opencv_reads_from_it(face, weights):
    picture = WALLS[0].copy()
    picture[90:170, 200:280] = face
    theirs = cv2.FaceDetectorYN.create(str(next(weights.rglob("yunet_n_dynamic.onnx"))), "", (480, 270), 0.6)
    (expected,) = theirs.detect(picture)[1]
    ours = YuNet()(picture, 0.6)
    np.testing.assert_allclose(ours[ours[:, 4].argmax()], expected[[0, 1, 2, 3, -1]], atol=0.01)
