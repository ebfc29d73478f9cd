"""The public names and the command line, described as plain data."""

import inspect
import re
from importlib import import_module
from types import SimpleNamespace

import click

from tracker.cli import command

MODULES = ["tracker", *(f"tracker.adapters.{name}" for name in ("opencv", "dlib", "got10k", "trax"))]
# Users get these from the package and never build them, or else the constructor is a built-in's.
NOT_BUILT = {"Tracker", "TrackerError", "_Params"}
OPERATORS = {"__len__", "__contains__", "__iter__"}


def public_names(module):
    """Each dotted name under a module, with its parameters, or None if it is not called."""
    loaded = import_module(module)
    return dict(pair for name in loaded.__all__ for pair in _describe(name, getattr(loaded, name)))


def _describe(name, value):
    called = callable(value) and getattr(value, "__name__", "") not in NOT_BUILT
    yield name, parameters(value) if called else None
    if isinstance(value, SimpleNamespace):
        for member, inner in vars(value).items():
            yield from _describe(f"{name}.{member}", inner)
    elif inspect.isclass(value):
        ours = [base for base in value.__mro__ if base.__module__.startswith("tracker.")]
        members = {member for base in ours for member in [*vars(base), *inspect.get_annotations(base)]}
        for member in sorted(members):
            if not member.startswith("_") or member in OPERATORS:
                inner = getattr(value, member, None)
                yield f"{name}.{member}", parameters(inner) if inspect.isroutine(inner) else None


def parameters(function):
    """A signature without its annotations, as in `["frame", "*", "start=0", "**options"]`."""
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return re.split(r", (?![^(]*\))", str(inspect.Signature(bare))[1:-1]) if bare else []


def commands():
    """Each documented command's arguments and flags."""
    listed = {name: command.get_command(None, name) for name in command.list_commands(None)}
    return {name: _flags(found) for name, found in listed.items() if not found.hidden}


def _flags(found):
    described, position = {}, 0
    for parameter in found.params:
        spellings = parameter.opts
        if isinstance(parameter, click.Argument):
            position += 1
            spellings = [f"argument {position}"]
        allows = [f"choice {choice}" for choice in getattr(parameter.type, "choices", ())]
        allows.append("alone" if getattr(parameter, "is_flag", False) else "value")
        if parameter.multiple or parameter.nargs == -1:
            allows.append("repeating")
        if not parameter.required:
            allows.append("leaving out")
        described |= dict.fromkeys(spellings, allows)
    return described
