"""A real MJPEG server on the loopback interface, standing in for a network camera."""

import contextlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

from tracker.base.opencv import cv2

BITS = 12


def stamp(image, number):
    """Write a number along the top edge, in blocks that survive JPEG."""
    image[:16, : 16 * BITS] = np.repeat([255 * (number >> bit & 1) for bit in range(BITS)], 16)[:, None]
    return image


def read_stamp(image):
    return sum(int(image[8, 16 * bit + 8].mean() > 128) << bit for bit in range(BITS))


class MjpegServer:
    """Serves `render(n)` for n = 0, 1, ... to one client at a time. `sent` is the newest n on the wire."""

    def __init__(self, render, fps=20):
        self.render, self.fps = render, fps
        self.port, self.sent, self.stalled = 0, -1, False
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/video"

    def start(self):
        camera, stopped = self, threading.Event()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                with contextlib.suppress(ConnectionError):
                    while not stopped.is_set():
                        if not camera.stalled:
                            self.send_frame(camera.sent + 1)
                        time.sleep(1 / camera.fps)

            def send_frame(self, number):
                jpeg = cv2.imencode(".jpg", stamp(camera.render(number), number))[1].tobytes()
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")
                camera.sent = number

            def log_message(self, *args):
                pass

        self._stopped = stopped
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()
