"""What a result depends on, reduced to digests, so that a stale one is never reused."""

import ast
import hashlib
import platform
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path

import tracker
from tracker.base.errors import StateError
from tracker.base.opencv import cv2
from tracker.bench.run.contenders import Contender
from tracker.bench.run.peers import PEER_NAMES

_PACKAGE = Path(tracker.__file__).parent
_PEERS_USE = ("bench", "media", "engine/network", "runs/project")
_LIBRARIES = ("kcf-tracker", "numpy", "scipy", "numba", "pyfftw", "av", "dlib", "dlib-bin")


def digest(*parts: object) -> str:
    """A short name for any values that have an exact `repr`."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def environment() -> dict[str, object]:
    """The processor, the system and the versions of the libraries."""
    versions = {"python": platform.python_version(), "opencv": cv2.__version__}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    return {"cpu": cpu_name(), "system": f"{platform.system()} {platform.machine()}", "versions": versions}


def cpu_name() -> str:
    """The processor's model, as far as the system tells."""
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def files_digest(files: Iterable[Path]) -> str:
    """Changes when any of the files is written or replaced, without reading gigabytes of frames."""
    return digest(
        [(str(file), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files]
    )


def _content_digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def code_digest(contender: Contender, read: Callable[[Path], bytes] = _content_digest) -> str:
    """Covers this package, a user's modules with all that they import, and their libraries' versions."""
    # Retuning a preset leaves the peers' results good.
    folders = [_PACKAGE / part for part in _PEERS_USE] if contender.name in PEER_NAMES else [_PACKAGE]
    sources = [file for folder in folders for file in _code_in(folder)]
    named = {module.partition(".")[0] for module in contender.modules}
    libraries = []
    pending, seen = sorted(named), {"tracker", *sys.stdlib_module_names}
    while pending:
        name = pending.pop()
        if name in seen or (spec := _find(name)) is None:
            continue
        seen.add(name)
        origin = [Path(spec.origin)] if spec.has_location and spec.origin else []
        places = [Path(place) for place in spec.submodule_search_locations or ()] or origin
        if name not in named and any({"site-packages", "dist-packages"} & set(p.parts) for p in places):
            libraries.append(name)
            continue
        for file in (file for place in places for file in _code_in(place)):
            sources.append(file)
            pending += _imports(file.read_bytes()) if file.suffix == ".py" else []
    homes = _distributions() if libraries else {}
    versions = [metadata.version(home) for name in libraries for home in sorted(homes.get(name, ()))]
    # A folder that is on the import path twice must not make the same code look different.
    return digest([read(file) for file in dict.fromkeys(file.resolve() for file in sources)], versions)


_distributions = cache(metadata.packages_distributions)  # it reads the file list of every installed package
_first_seen = cache(_content_digest)


@cache
def check_loaded_code(contender: Contender, expected: str) -> None:
    """Refuse to run on a worker that has other code, or that loaded it before it was edited."""
    contender.create()
    if code_digest(contender, _first_seen) != expected:
        raise StateError("a Dask worker has another version of this tracker's code: update it and restart it")


def _find(name: str) -> ModuleSpec | None:
    with suppress(ImportError, ValueError):
        return find_spec(name)
    return None


def _code_in(place: Path) -> list[Path]:
    if place.is_file():
        return [place]
    return sorted(
        file for file in place.rglob("*") if file.suffix in (".py", ".so", ".pyd") and file.is_file()
    )


@cache
def _imports(source: bytes) -> tuple[str, ...]:
    """The top-level names that a module imports, inside functions too."""
    names = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return tuple(name.partition(".")[0] for name in names)
