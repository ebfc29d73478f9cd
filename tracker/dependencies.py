"""Imports that can fail on a user's machine, with errors that name the fix."""

from importlib import import_module
from types import ModuleType

from tracker.errors import DependencyError


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import a module that comes with one of the package's extras."""
    try:
        return import_module(module)
    except ImportError as error:
        raise DependencyError(
            f"{purpose} needs {module.partition('.')[0]}, from the '{extra}' extra: "
            f'run pip install ".[{extra}]" in the project folder ({error})'
        ) from error
