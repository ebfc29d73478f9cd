"""The server's answers, and its refusals."""

import io
import random
import re
import zipfile
from urllib.parse import urlsplit

import httpx
import numpy as np
import psutil
import pytest
import tifffile

from tests.media.footage import read, scene
from tracker import Project
from tracker.base.opencv import cv2
from tracker.editor.exporting import FORMAT_ENDINGS
from tracker.editor.guard import MAX_REQUEST_BYTES
from tracker.editor.pictures import window
from tracker.editor.routes import STATIC
from tracker.results.formats.exports import FORMATS

BOXES = scene(3).boxes(0)


def picture(answer):
    return cv2.imdecode(np.frombuffer(answer.content, np.uint8), cv2.IMREAD_COLOR)


def test_every_request_needs_the_token_a_local_host_and_the_pages_own_origin(connect, clip):
    client = connect(clip)
    root = str(client.base_url.join("/"))
    mark = {"do": "mark", "frame": 0, "box": BOXES[0]}
    for path in ("", "api/state", "main.js", "wrong/api/state", "é/"):
        assert client.get(root + path).status_code == 403
    for headers in ({"Host": "localhost.example"}, {"Origin": "http://localhost:1"}, {"Origin": "null"}):
        assert client.post("edits", json=mark, headers=headers).status_code == 403
    assert client.get("state").json()["targets"] == []
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.post("edits", json=mark, headers=tunnel).json() == {"id": 1}


def test_it_listens_on_loopback_alone_with_a_new_token_each_time(serve, clip):
    first, second = (urlsplit(serve(clip)) for _ in range(2))
    assert first.path != second.path and len(first.path) > 30
    listening = [one.laddr for one in psutil.Process().net_connections() if one.status == "LISTEN"]
    assert [address.ip for address in listening if address.port == first.port] == ["127.0.0.1"]


def test_it_serves_no_other_file_and_lets_the_page_load_none_from_elsewhere(serve, clip):
    with httpx.Client(base_url=serve(clip), trust_env=False) as client:
        assert "default-src 'self'" in client.get("").headers["content-security-policy"]
        assert [client.get(path).status_code for path in ("main.js", "%2e%2e/routes.py", "clip.mp4")] == [
            200,
            404,
            404,
        ]


def test_bad_requests_get_a_reason_and_change_nothing(connect, clip):
    client = connect(clip)
    client.edit("mark", frame=0, box=BOXES[0])
    before = client.solved()
    for answer, status, reason in [
        (client.edit("mark", frame=30, box=BOXES[0]), 400, "cannot be marked on frame 30"),
        (client.edit("mark", frame=0, box=[900, 900, 5, 5]), 400, "outside"),
        (client.edit("mark", frame=0, box=None, id=1), 400, "only key frame"),
        (client.edit("rename", id=7, label="x"), 400, "no target"),
        (client.edit("preset", name="kcf:weights=folder"), 400, "no preset"),
        (client.edit("calibrate", parts={"ruler": 1}), 400, "a calibration holds"),
        (client.post("edits", content=b"{"), 400, "truncated"),
        (client.post("redo"), 400, "nothing to redo"),
        (client.post("exports", json={"kind": "../x"}), 400, "no export"),
        (client.get("frames/30.jpg"), 400, "the frames are 0 to 29"),
        (client.edit("rename", id=1, label="x" * MAX_REQUEST_BYTES), 413, "at most 64 KiB"),
        (client.post("edits", content=iter([b"{}"])), 413, "must state its size"),
    ]:
        assert (answer.status_code, reason in answer.text) == (status, True), answer.text
    assert client.solved() == before


def test_frames_are_exact_in_any_order(connect, clip):
    client, straight = connect(clip), read(clip)
    for index in random.Random(0).choices(range(30), k=40):
        assert np.array_equal(picture(client.get(f"frames/{index}.png")), straight[index].image)


def test_a_deep_channel_of_a_stack_is_stretched_to_be_seen(connect, tmp_path):
    stack = np.zeros((3, 2, 40, 40), np.uint16)
    stack[2, 1, :, 20:] = 900
    stack[:, 1] += 100
    tifffile.imwrite(tmp_path / "stack.tif", stack, imagej=True, metadata={"axes": "TCYX"})
    shown = picture(connect(tmp_path / "stack.tif", channel=1).get("frames/2.png"))
    assert (shown[:, :20].max(), shown[:, 20:].min()) == (0, pytest.approx(255, abs=1))


@pytest.mark.parametrize(
    ("index", "centre", "kept"),
    [
        (500, 500, (460, 540)),
        (500, 520, (480, 560)),
        (500, 900, (492, 572)),
        (500, 0, (429, 509)),
        (3, 3, (0, 80)),
        (999, 999, (920, 1000)),
    ],
)
def test_the_kept_frames_lean_towards_the_work_and_keep_the_playhead(index, centre, kept):
    assert window(range(1000), 80, index, centre) == range(*kept)


def test_every_export_on_the_page_can_be_downloaded(connect, clip):
    client = connect(clip)
    for box in BOXES[:2]:
        client.edit("mark", frame=0, box=box)
    offered = re.findall(r'<option value="([a-z ]+)"', (STATIC / "index.html").read_text("utf-8"))
    assert set(FORMAT_ENDINGS) == set(FORMATS) - {"cvat-dense"} < set(offered)  # that is cvat's older name
    files = {}
    for kind, _, effect in (value.partition(" ") for value in offered):
        order = {"kind": kind, "effect": effect.replace("follow", "follow:64x48:2") or None}
        job = f"exports/{client.post('exports', json=order).json()['number']}"
        state = client.until(job, lambda state: state["file"] or state["error"])
        assert (state["error"], state["progress"]) == (None, 1)
        files[state["file"]] = client.get(f"{job}/file").content
        client.delete(job)
        assert client.get(f"{job}/file").status_code == 400
    assert len(files) == len(offered) and all(files.values()) and clip.name not in files
    assert len(zipfile.ZipFile(io.BytesIO(files["clip.zip"])).namelist()) == 2
    Project.load(clip.with_suffix(".track.json")).export(clip.with_name("direct.csv"))
    assert files["clip.csv"] == clip.with_name("direct.csv").read_bytes()


def test_a_failed_export_and_failed_tracking_say_why(connect, clip):
    client = connect(clip)
    client.post("exports", json={"kind": "csv"})
    assert "no targets" in client.until("exports/1", lambda state: state["error"])["error"]
    moved = clip.rename(clip.with_name("moved.mp4"))
    client.edit("mark", frame=0, box=BOXES[0])
    assert clip.name in client.solved()["trackingError"]
    moved.rename(clip)
    client.post("retry")
    assert client.solved()["solved"]


def test_the_exports_of_a_killed_editor_are_cleared_and_those_of_a_running_one_are_not(
    connect, clip, monkeypatch
):
    monkeypatch.setattr("tempfile.tempdir", str(clip.parent))
    running = connect(clip)
    running.edit("mark", frame=0, box=BOXES[0])
    running.post("exports", json={"kind": "csv"})
    running.until("exports/1", lambda export: export["file"])
    (abandoned := clip.with_name("tracker-export-1") / "files").mkdir(parents=True)
    connect(clip)
    assert not abandoned.parent.exists() and running.get("exports/1/file").text.startswith("frame,")
