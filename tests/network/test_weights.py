import hashlib
import shutil

import pytest

from tracker import TrackerError
from tracker.engine.network.weights import CHECKSUMS, PLACES, find_weights

FILES = {"back.onnx": b"a backbone" * 1000, "head.onnx": b"a head" * 1000}


def fill(folder):
    folder.mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    return tuple(folder / name for name in FILES)


@pytest.fixture
def served(server, monkeypatch):
    """Two small files in the place of v3, on the server, with no folder named."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    monkeypatch.setitem(CHECKSUMS, "nanotrack-v3", checksums)
    monkeypatch.delenv("TRACKER_WEIGHTS", raising=False)
    return fill(server.folder / PLACES["nanotrack-v3"])


def check_refusal(cause, place, folder=None):
    with pytest.raises(TrackerError, match=cause) as caught:
        find_weights("nanotrack-v3", folder)
    (line,) = str(caught.value).splitlines()
    assert "put back.onnx and head.onnx from http" in line
    assert f" in {place}," in line


@pytest.mark.parametrize("version", PLACES)
def test_the_authors_files_download_and_match_their_checksums(version, weights, server, monkeypatch):
    local = find_weights(version, weights)
    shutil.copytree(local[0].parent, server.folder / PLACES[version])
    monkeypatch.delenv("TRACKER_WEIGHTS")
    fetched = find_weights(version)
    assert [file.read_bytes() for file in fetched] == [file.read_bytes() for file in local]
    assert "backbone" in fetched[0].name or version == "yunet"
    assert len(server.requests) == len(fetched)


@pytest.mark.parametrize("inner", ["", "nanotrack-v3"])
def test_a_named_folder_is_used_and_the_argument_comes_first(inner, served, server, tmp_path, monkeypatch):
    given, in_environment = fill(tmp_path / "größe" / inner), fill(tmp_path / "other" / inner)
    monkeypatch.setenv("TRACKER_WEIGHTS", str(tmp_path / "other"))
    monkeypatch.chdir(tmp_path)
    assert find_weights("nanotrack-v3", "größe") == given
    assert find_weights("nanotrack-v3") == in_environment
    assert server.requests == []


def test_a_bad_named_folder_is_refused_and_left_alone(served, server, tmp_path):
    folder = tmp_path / "mine"
    check_refusal("cannot read back.onnx", folder, folder)
    _, head = fill(folder)
    head.write_bytes(b"<html>")
    check_refusal("head.onnx is damaged", folder, folder)
    assert head.read_bytes() == b"<html>"
    assert server.requests == []


def test_the_download_happens_once_with_a_progress_bar(served, server, capsys, monkeypatch):
    monkeypatch.setenv("TRACKER_WEIGHTS", "")
    files = find_weights("nanotrack-v3")
    assert [file.read_bytes() for file in files] == list(FILES.values())
    assert "100%" in capsys.readouterr().err
    assert find_weights("nanotrack-v3") == files
    assert server.requests == [f"/{PLACES['nanotrack-v3']}/back.onnx", f"/{PLACES['nanotrack-v3']}/head.onnx"]
    assert capsys.readouterr() == ("", "")


def test_a_damaged_download_is_fetched_again(served):
    find_weights("nanotrack-v3")[1].write_bytes(b"cut")
    assert find_weights("nanotrack-v3")[1].read_bytes() == FILES["head.onnx"]


def test_a_wrong_or_missing_file_on_the_server_is_not_kept(served, server):
    cache = server.cache / "nanotrack-v3"
    served[0].write_bytes(b"sign in to use this network")
    check_refusal("wrong checksum", cache)
    served[0].unlink()
    check_refusal("cannot download back.onnx", cache)
    assert list(cache.iterdir()) == []


def test_with_no_network_the_files_can_be_put_where_the_message_says(served, server):
    server.shutdown()
    server.server_close()
    cache = server.cache / "nanotrack-v3"
    check_refusal("cannot download", cache)
    shutil.copytree(served[0].parent, cache, dirs_exist_ok=True)
    assert find_weights("nanotrack-v3") == tuple(cache / name for name in FILES)
