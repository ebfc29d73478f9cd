"""The trackers that a benchmark compares: presets, peers and a user's own."""

import copy
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import tracker
from tracker.base.dependencies import is_reference, load_reference
from tracker.base.errors import InputError
from tracker.bench.run.peers import PEER_NAMES, create_peer
from tracker.bench.run.workers import describe_error
from tracker.engine.spec import PRESET_NAMES, parse_spec
from tracker.runs.solving.team import Team, team_for


@dataclass(frozen=True)
class Contender:
    """A recipe for a tracker, small enough to send to another process.

    Attributes:
        spec: `NAME` or `package.module:Class`, then perhaps `:option=value,...`.
        folder: Where a user's modules are looked for, after the installed ones.
    """

    spec: str
    folder: Path = field(default_factory=Path.cwd)

    @property
    def name(self) -> str:
        """The spec without its options."""
        return self._parse()[0]

    @property
    def modules(self) -> list[str]:
        """The user's modules that the spec names."""
        name, options = self._parse()
        return [text.partition(":")[0] for text in (name, *options.values()) if is_reference(text)]

    def create(self) -> Any:
        """A fresh tracker."""
        name, options = self.name, self._options()
        if name in PRESET_NAMES:
            return tracker.create(name, **options)
        if name in PEER_NAMES:
            if options:
                raise InputError(f"{name} runs with its own defaults and takes no options")
            return create_peer(name)
        if not is_reference(name):
            known = ", ".join((*PRESET_NAMES, *PEER_NAMES))
            raise InputError(f"unknown tracker {name!r}: choose from {known}, or give package.module:Class")
        return _made_by(partial(load_reference(name, self.folder), **options), self.spec)

    def create_team(self) -> Team:
        """The trackers that go from a project's mark. A preset has its companions, and any other is alone."""
        return team_for(self.name, self._options()) if self.name in PRESET_NAMES else Team([self.create()])

    def _options(self) -> dict[str, Any]:
        return {
            key: load_reference(value, self.folder) if is_reference(value) else value
            for key, value in self._parse()[1].items()
        }

    def _parse(self) -> tuple[str, dict[str, Any]]:
        module, _, rest = self.spec.partition(":")
        reference = f"{module}:{rest.partition(':')[0]}"
        if module in PRESET_NAMES + PEER_NAMES or not is_reference(reference):
            return parse_spec(self.spec)
        return reference, parse_spec(rest)[1]


@dataclass(frozen=True, kw_only=True)
class Given(Contender):
    """A tracker that a program hands over, under a label in `spec`.

    Attributes:
        subject: A name as for `Contender`, a class or function that makes trackers, or a tracker to copy.
        serial: Tells it from an earlier one of that label.
    """

    subject: Any = field(compare=False)
    serial: uuid.UUID = field(default_factory=uuid.uuid4)

    def create(self) -> Any:
        if isinstance(self.subject, str):
            return Contender(self.subject, self.folder).create()
        makes = isinstance(self.subject, type) or (callable(self.subject) and not _is_tracker(self.subject))
        return _made_by(self.subject if makes else partial(_copy_of, self.subject), self.spec)

    def _parse(self) -> tuple[str, dict[str, Any]]:
        return Contender(self.subject)._parse() if isinstance(self.subject, str) else ("", {})


def labelled(text: str) -> Contender:
    """Read `[LABEL=]SPEC`. An = after a colon belongs to an option."""
    label, equals, spec = (part.strip() for part in text.partition("="))
    if not equals or ":" in label:
        return Contender(text)
    if not (label and spec):
        raise InputError(f"a tracker with a label is LABEL=SPEC, as in Ours=kcf, not {text!r}")
    return Given(label, subject=spec)


def _copy_of(subject: Any) -> Any:
    try:
        return copy.deepcopy(subject)
    except Exception as error:
        raise InputError(f"it cannot be copied, so give a function that makes one ({error})") from error


def _made_by(factory: Callable[[], Any], name: str) -> Any:
    try:
        made = factory()
    except Exception as error:
        raise InputError(f"cannot create {name}: {describe_error(error)}") from error
    if not _is_tracker(made):
        raise InputError(f"{name} needs the methods init(frame, box) and update(frame)")
    return made


def _is_tracker(subject: Any) -> bool:
    return all(callable(getattr(subject, method, None)) for method in ("init", "update"))
