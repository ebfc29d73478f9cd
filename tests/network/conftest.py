import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pooch
import pytest


class Handler(SimpleHTTPRequestHandler):
    def log_request(self, *status):
        self.server.requests.append(self.path)

    def log_message(self, *message):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """Stands in for the authors' repository. It serves its `folder`, and downloads go to its `cache`."""
    folder = tmp_path / "served"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.folder, server.cache, server.requests = folder, tmp_path / "cache", []
        monkeypatch.setattr("tracker.engine.network.weights.HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(pooch, "os_cache", lambda name: server.cache)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
