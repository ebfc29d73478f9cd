"""Finds the files of Honglin Chu's NanoTrack (Apache 2.0), or downloads them once."""

import os
from pathlib import Path
from typing import NamedTuple

import pooch

from tracker.base.errors import SourceError

Folder = str | os.PathLike[str]

ADDRESS = "https://raw.githubusercontent.com/HonglinChu/SiamTrackers/248663fde6bf7c40190cf10ee396d5662919ecd3/NanoTrack/models"
# The SHA-256 of each version's backbone, then of its head.
CHECKSUMS = {
    "v2": {
        "nanotrack_backbone_sim.onnx": "530bdd0cd00f19afab79a863e71ba71e3312395a5dc9151af675082bdaaa2fc4",
        "nanotrack_head_sim.onnx": "0d8c0637be849f092cc7236cae02e55c8b9455ebe37ba50601d6115db4247cd9",
    },
    "v3": {
        "nanotrack_backbone.onnx": "50be1320abf9384fd3479ea829f95e244cf3f3838190c5ab60c750fb8c1ce828",
        "nanotrack_head.onnx": "75357903be3f4817c965af16cb5a11fd32b1467f597a408405a98635ac63f61d",
    },
}
_TIMEOUT_SECONDS = 10


class Weights(NamedTuple):
    """The two ONNX files of one version."""

    backbone: Path
    head: Path


def chosen_folder(folder: Folder | None) -> Path | None:
    """The folder that the user names, here or in TRACKER_WEIGHTS, as an absolute path."""
    named = folder or os.environ.get("TRACKER_WEIGHTS")
    return Path(named).expanduser().absolute() if named else None


def find_weights(version: str, folder: Folder | None = None) -> Weights:
    """The checked files of "v2" or "v3". They are downloaded only if the user names no folder."""
    chosen = chosen_folder(folder)
    files = (_find(version, name, chosen) if chosen else _fetch(version, name) for name in CHECKSUMS[version])
    return Weights(*files)


def _find(version: str, name: str, folder: Path) -> Path:
    try:
        inner = folder / f"nanotrack-{version}"
        folder = inner if inner.is_dir() else folder
        checksum = pooch.file_hash(folder / name)
    except OSError as error:
        raise _refusal(f"cannot read {name} ({error.strerror})", version, folder) from error
    if checksum != CHECKSUMS[version][name]:
        raise _refusal(f"{name} is damaged, or is another file by that name", version, folder)
    return folder / name


def _fetch(version: str, name: str) -> Path:
    folder = pooch.os_cache("kcf-tracker") / f"nanotrack-{version}"
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=_TIMEOUT_SECONDS)
    log = pooch.get_logger()
    level = log.level
    log.setLevel("WARNING")  # it prints by itself, and a failure must be one line
    try:
        pooch.retrieve(
            f"{_address(version)}/{name}", CHECKSUMS[version][name], name, folder, downloader=downloader
        )
    except OSError as error:
        raise _refusal(f"cannot download {name} ({type(error).__name__})", version, folder) from error
    except ValueError as error:
        raise _refusal(f"the download of {name} has the wrong checksum", version, folder) from error
    finally:
        log.setLevel(level)
    return folder / name


def _address(version: str) -> str:
    return f"{ADDRESS}/nanotrack{version}"


def _refusal(cause: str, version: str, folder: Path) -> SourceError:
    return SourceError(
        f"{cause}: put {' and '.join(CHECKSUMS[version])} from {_address(version)}/ in {folder}, or set "
        "TRACKER_WEIGHTS to a folder that holds them"
    )
