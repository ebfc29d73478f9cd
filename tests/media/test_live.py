"""Streams from a real server on the loopback interface, and a stand-in camera."""

import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import pytest

import tracker
from tests.media.footage import Camera, encode, scene
from tests.media.mjpeg import MjpegServer, read_stamp, stamp
from tracker.base.box import iou
from tracker.base.errors import SourceError
from tracker.media import libav, live
from tracker.media.sources import open_source


@pytest.fixture
def server():
    with MjpegServer(scene().frame) as server:
        yield server


def test_a_slow_consumer_is_never_more_than_two_frames_behind(server):
    lags, numbers = [], []
    with open_source(server.url) as source:
        for pause in (0.2, 0.2, 0.2, 1.0, 0.2, 0.2, 0.2, 0):
            frame = source.read()
            numbers.append(read_stamp(frame.image))
            lags.append(server.sent - numbers[-1])
            time.sleep(pause)
    assert max(lags) <= 2
    assert numbers[-1] - numbers[0] > 2 * len(numbers)  # the consumer really was the slower one
    assert frame.index == 7
    assert frame.time >= 2.0


def test_tracking_resumes_after_the_server_restarts(server, caplog):
    steps = tracker.track(server.url, scene().boxes(0)[0], tracker="kcf")
    before = list(islice(steps, 5))
    server.stop()
    restart = threading.Timer(0.7, server.start)
    restart.start()
    after = list(islice(steps, 12))
    steps.close()
    restart.join()
    assert [step.index for step in before + after] == list(range(17))
    assert after[-1].time - before[-1].time > 0.7
    assert all(step.found and iou(step.box, scene().boxes(read_stamp(step.frame))[0]) > 0.6 for step in after)
    assert "reconnecting" in caplog.text
    assert "is back" in caplog.text


def test_a_stalled_stream_times_out_and_is_opened_again(server, monkeypatch, caplog):
    monkeypatch.setattr(libav, "STREAM_TIMEOUT_SECONDS", 0.4)
    with open_source(server.url) as source:
        source.read()
        server.stalled = True
        time.sleep(1.5)
        server.stalled, last = False, server.sent
        assert read_stamp(list(islice(source, 3))[-1].image) > last
    assert "reconnecting" in caplog.text


def test_a_stream_that_stays_away_ends_in_an_error_without_its_password(server, monkeypatch, caplog):
    monkeypatch.setattr(live, "RECONNECT_SECONDS", 0.5)
    url = server.url.replace("//", "//admin:hunter2@") + "?token=hunter2"
    with open_source(url) as source, pytest.raises(SourceError, match="stopped sending") as broken:
        source.read()
        server.stop()
        list(source)
    with pytest.raises(SourceError, match="cannot open the stream") as refused:
        open_source(url)
    for text in (str(broken.value), str(refused.value), caplog.text):
        assert "127.0.0.1" in text
        assert "hunter2" not in text


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:p@s/s#@cam:554/live", "rtsp://***@cam:554/live"),
        ("http://cam/video?user=me&pwd=secret", "http://cam/video?user=***&pwd=***"),
        ("rtsp://cam/user=me_password=secret_channel=1", "rtsp://cam/user=***"),
        ("rtmp://cam/live/secret", "rtmp://cam/live/***"),
        ("http://cam:81/video", "http://cam:81/video"),
    ],
)
def test_secrets_are_masked_wherever_cameras_put_them(url, shown):
    assert live.without_secrets(url) == shown


def test_an_interruption_ends_the_wait_for_a_stalled_stream(server, monkeypatch):
    monkeypatch.setattr(libav, "STREAM_TIMEOUT_SECONDS", 0.5)
    with open_source(server.url) as source:
        source.read()
        server.stalled = True
        threading.Timer(0.2, source.interrupt).start()
        assert len(list(source)) <= 1


def test_a_video_file_on_a_server_drops_no_frame_and_ends(tmp_path):
    encode(tmp_path / "a.mp4", [stamp(scene().frame(i), i) for i in range(20)], "-movflags", "faststart")
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as files:
        threading.Thread(target=files.serve_forever, args=(0.02,), daemon=True).start()
        with open_source(f"http://127.0.0.1:{files.server_port}/a.mp4") as source:
            numbers = [read_stamp(frame.image) for frame in source if not time.sleep(0.01)]
        files.shutdown()
    assert numbers == list(range(20))


@pytest.mark.parametrize("name", [3, "3", "/dev/video3"])
def test_a_camera_hands_out_its_newest_frame_and_is_released(monkeypatch, name):
    camera = Camera(monkeypatch)
    with open_source(name, start=1, end=4) as source:
        frames = [(frame, camera.sent, time.sleep(0.15)) for frame in source]
    assert (camera.opened, camera.released) == ([3], True)
    assert [frame.index for frame, *_ in frames] == [1, 2, 3]
    assert all(sent - read_stamp(frame.image) <= 2 for frame, sent, _ in frames)
    assert read_stamp(frames[-1][0].image) > 4


def test_a_cameras_size_can_be_chosen_and_one_that_it_lacks_is_reported(monkeypatch, caplog):
    camera = Camera(monkeypatch)
    for size in (800, 600), (1920, 1080):
        open_source(live.Camera(0, size)).close()
    assert list(camera.properties.values()) == [1280, 1080]
    assert caplog.messages == ["Warning: camera 0 has no size of 1920x1080, and gives 1280x1080."]
