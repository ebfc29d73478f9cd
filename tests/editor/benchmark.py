"""The editor's delays and memory on ten minutes of 1080p H.264: `python -m tests.editor.benchmark [FOLDER]`.

FOLDER keeps the clip for the next run. Delays run from the key or the mouse to the drawing of the result.
"""

import random
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from tests.editor.driver import Tab, browser, command
from tests.media.footage import encode
from tracker.base.opencv import cv2
from tracker.media.demo.scene import PERIOD, Scene
from tracker.media.libav import av

FRAMES = 18_000
SCENE = Scene((1920, 1080), occluder=False)
LOOK_SECONDS = 1.5  # for which a user looks at a frame before they act on it

# Notes when the last input came, when each frame was drawn, and when the path was last drawn whole.
STOPWATCH = """async () => {
    const { store, onUpdate } = await import("./store.js");
    window.noted = { input: 0, frames: [], whole: 0 };
    for (const type of ["keydown", "pointerup"]) {
        addEventListener(type, (event) => { noted.input = event.timeStamp; noted.whole = 0; }, true);
    }
    onUpdate(() => {
        if (noted.frames.at(-1)?.[0] !== store.frame) noted.frames.push([store.frame, performance.now()]);
        if (!store.unanswered && store.project.solved) noted.whole ||= performance.now();
    });
}"""


def make_clip(path):
    """One period of the scene, with a camera's noise and x264's defaults, and then its packets repeated."""
    grain = np.random.default_rng(0).integers(0, 16, (540 + PERIOD, 960), np.uint8)
    noise = cv2.cvtColor(
        cv2.resize(grain, None, fx=2, fy=2), cv2.COLOR_GRAY2BGR
    )  # finer would be smoothed away
    images = (cv2.add(image, noise[7 * index % PERIOD :][:1080]) for index, image in enumerate(SCENE))
    short = encode(path.with_stem("period"), images, fps=30)
    with av.open(str(path), "w") as output:
        stream = None
        for repeat in range(FRAMES // PERIOD):
            with av.open(str(short)) as original:
                stream = stream or output.add_stream_from_template(original.streams.video[0])
                for packet in original.demux(video=0):
                    if packet.size:
                        shift = round(repeat * PERIOD / 30 / packet.time_base)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                        output.mux(packet)


def report(name, delays, peer=None):
    median = statistics.median(delays)
    ratio = (
        f", {median / statistics.median(peer):.2f} of OpenCV's {statistics.median(peer):.0f} ms"
        if peer
        else ""
    )
    print(f"{name}: median {median:.0f} ms, worst {max(delays):.0f} ms of {len(delays)}{ratio}", flush=True)


def shown_after(tab):
    return tab.page.evaluate("noted.frames.at(-1)[1] - noted.input")


def opencv_takes(capture, frame):
    start = time.perf_counter()
    capture.set(cv2.CAP_PROP_POS_FRAMES, frame)
    assert capture.read()[0]
    return 1000 * (time.perf_counter() - start)


def jumping(tab, clip):
    capture, choose = cv2.VideoCapture(str(clip)), random.Random(0).randrange
    jumps, peer = [], []
    for repeat in range(10):  # evenly spread over the distances from a key frame
        frame = choose(FRAMES // PERIOD) * PERIOD + 12 + 24 * repeat
        tab.go(frame)
        jumps.append(shown_after(tab))
        time.sleep(LOOK_SECONDS)
        peer.append(opencv_takes(capture, frame))
    report("Jump", jumps, peer)


def stepping(tab):
    for key, step in ("ArrowRight", 1), ("ArrowLeft", -1):
        tab.go(frame := 5000 + 2400 * step)
        steps = []
        for _ in range(30):
            tab.press(key)
            tab.shows(frame := frame + step)
            steps.append(shown_after(tab))
            time.sleep(0.15)
        report(f"Step {step:+}", steps)


def playing(tab):
    tab.go(9000)
    tab.page.evaluate("noted.frames = []")
    tab.press("Space")
    time.sleep(10)
    frames, start = tab.page.evaluate("[noted.frames, noted.input]")
    tab.press("Space")
    late = [at - start - (frame - 9000) * 1000 / 30 for frame, at in frames]
    report(f"Playing at {len(frames) / 10:.0f} pictures a second, behind the clock", late)


def fixing(tab):
    """Between key frames 60 apart, the box of the middle frame is dragged aside."""
    delays = []
    for first in range(12_010, 13_400, PERIOD + 40):
        tab.go(first)
        tab.press("n")
        x, y, w, h = SCENE.boxes(first)[0]
        tab.drag((x, y), (x + w, y + h))  # until it is ended, this tracks the whole clip
        tab.page.wait_for_timeout(1000)
        tab.go(first + 61)
        tab.press("e")
        tab.go(first - 1)
        tab.press("e")
        tab.go(first + 60)
        tab.press("b")
        tab.draw(SCENE.boxes(first + 60)[0])
        tab.go(first + 30)
        time.sleep(LOOK_SECONDS)
        x, y = SCENE.boxes(first + 30)[0].center
        tab.drag((x, y), (x + 8, y + 8))
        tab.settle()
        delays.append(tab.page.evaluate("noted.whole - noted.input"))
        tab.press("Shift+Delete")
    report("Fix", delays)


def watch_memory(process, readings):
    watched = psutil.Process(process.pid)
    while process.poll() is None:
        readings.append(watched.memory_info().rss)
        time.sleep(0.05)


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    clip = folder / "long.mp4"
    if not clip.exists():
        make_clip(clip)
    print(f"{FRAMES:,} frames at {clip.stat().st_size * 8 / 600e6:.1f} Mbit/s")
    with browser() as running:
        starts = []
        for _ in range(3):
            clip.with_suffix(".track.json").unlink(missing_ok=True)
            start = time.perf_counter()
            with command(clip, folder=folder) as (_, address):
                tab = Tab(running, address)
                starts.append(1000 * (time.perf_counter() - start))
                tab.page.close()
        report("From the command to the first frame", starts)
        with command(clip, folder=folder) as (process, address):
            readings = []
            threading.Thread(target=watch_memory, args=(process, readings), daemon=True).start()
            tab = Tab(running, address, (1440, 900))
            tab.page.evaluate(STOPWATCH)
            fixing(tab)
            jumping(tab, clip)
            stepping(tab)
            playing(tab)
            print(f"The server's peak memory: {max(readings) / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).absolute())
