"""Imports that can fail on a user's machine, with errors that name the fix."""

import re
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from tracker.base.errors import DependencyError, InputError

_REFERENCE = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import a module that comes with one of the package's extras."""
    try:
        return import_module(module)
    except ImportError as error:
        raise DependencyError(
            f"{purpose} needs {module.partition('.')[0]}, from the '{extra}' extra: "
            f'run pip install ".[{extra}]" in the project folder ({error})'
        ) from error


def is_reference(value: object) -> bool:
    """Whether a value names a user's code, as `package.module:name`."""
    return isinstance(value, str) and bool(_REFERENCE.fullmatch(value))


def load_reference(reference: str, folder: Path) -> Any:
    """Import what `package.module:name` names, from the installed modules or else from `folder`."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    module, _, name = reference.partition(":")
    try:
        return attrgetter(name)(import_module(module))
    except Exception as error:
        cause = " ".join(str(error).split())
        raise InputError(f"cannot load {reference}: {type(error).__name__}: {cause}") from error
