"""Finds the files of NanoTrack and of YuNet, both under the Apache 2.0 licence, or downloads them once."""

import os
from pathlib import Path

import pooch

from tracker.base.errors import SourceError

Folder = str | os.PathLike[str]

HOST = "https://raw.githubusercontent.com"
_NANOTRACK = "HonglinChu/SiamTrackers/248663fde6bf7c40190cf10ee396d5662919ecd3/NanoTrack/models"
PLACES = {
    "nanotrack-v2": f"{_NANOTRACK}/nanotrackv2",
    "nanotrack-v3": f"{_NANOTRACK}/nanotrackv3",
    "yunet": "ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx",
}
# The SHA-256 of each model's files. NanoTrack's backbone comes before its head.
CHECKSUMS = {
    "nanotrack-v2": {
        "nanotrack_backbone_sim.onnx": "530bdd0cd00f19afab79a863e71ba71e3312395a5dc9151af675082bdaaa2fc4",
        "nanotrack_head_sim.onnx": "0d8c0637be849f092cc7236cae02e55c8b9455ebe37ba50601d6115db4247cd9",
    },
    "nanotrack-v3": {
        "nanotrack_backbone.onnx": "50be1320abf9384fd3479ea829f95e244cf3f3838190c5ab60c750fb8c1ce828",
        "nanotrack_head.onnx": "75357903be3f4817c965af16cb5a11fd32b1467f597a408405a98635ac63f61d",
    },
    "yunet": {"yunet_n_dynamic.onnx": "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12"},
}
_TIMEOUT_SECONDS = 10


def chosen_folder(folder: Folder | None) -> Path | None:
    """The folder that the user names, here or in TRACKER_WEIGHTS, as an absolute path."""
    named = folder or os.environ.get("TRACKER_WEIGHTS")
    return Path(named).expanduser().absolute() if named else None


def find_weights(model: str, folder: Folder | None = None) -> tuple[Path, ...]:
    """The checked files of a model. They are downloaded only if the user names no folder."""
    chosen = chosen_folder(folder)
    files = (_find(model, name, chosen) if chosen else _fetch(model, name) for name in CHECKSUMS[model])
    return tuple(files)


def _find(model: str, name: str, folder: Path) -> Path:
    try:
        inner = folder / model
        folder = inner if inner.is_dir() else folder
        checksum = pooch.file_hash(folder / name)
    except OSError as error:
        raise _refusal(f"cannot read {name} ({error.strerror})", model, folder) from error
    if checksum != CHECKSUMS[model][name]:
        raise _refusal(f"{name} is damaged, or is another file by that name", model, folder)
    return folder / name


def _fetch(model: str, name: str) -> Path:
    folder = pooch.os_cache("kcf-tracker") / model
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)
    log = pooch.get_logger()
    level = log.level
    log.setLevel("WARNING")  # it prints by itself, and a failure must be one line
    try:
        pooch.retrieve(
            f"{_address(model)}/{name}", CHECKSUMS[model][name], name, folder, downloader=downloader
        )
    except OSError as error:
        raise _refusal(f"cannot download {name} ({type(error).__name__})", model, folder) from error
    except ValueError as error:
        raise _refusal(f"the download of {name} has the wrong checksum", model, folder) from error
    finally:
        log.setLevel(level)
    return folder / name


def _address(model: str) -> str:
    return f"{HOST}/{PLACES[model]}"


def _refusal(cause: str, model: str, folder: Path) -> SourceError:
    return SourceError(
        f"{cause}: put {' and '.join(CHECKSUMS[model])} from {_address(model)}/ in {folder}, or set "
        "TRACKER_WEIGHTS to a folder that holds them"
    )
