"""The trackers that a benchmark compares: presets, peers and a user's own, all named in text."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tracker
from tracker.bench.run.peers import PEER_NAMES, create_peer
from tracker.bench.run.workers import describe_error
from tracker.dependencies import is_reference, load_reference
from tracker.errors import InputError
from tracker.trackers.spec import PRESET_NAMES, parse_spec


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
        name, options = self._parse()
        options = {
            key: load_reference(value, self.folder) if is_reference(value) else value
            for key, value in options.items()
        }
        if name in PRESET_NAMES:
            return tracker.create(name, **options)
        if name in PEER_NAMES:
            if options:
                raise InputError(f"{name} runs with its own defaults and takes no options")
            return create_peer(name)
        if not is_reference(name):
            known = ", ".join((*PRESET_NAMES, *PEER_NAMES))
            raise InputError(f"unknown tracker {name!r}: choose from {known}, or give package.module:Class")
        factory = load_reference(name, self.folder)
        try:
            made = factory(**options)
        except Exception as error:
            raise InputError(f"cannot create {self.spec}: {describe_error(error)}") from error
        if not all(callable(getattr(made, method, None)) for method in ("init", "update")):
            raise InputError(f"{name} needs the methods init(frame, box) and update(frame)")
        return made

    def _parse(self) -> tuple[str, dict[str, Any]]:
        module, _, rest = self.spec.partition(":")
        reference = f"{module}:{rest.partition(':')[0]}"
        if module in PRESET_NAMES + PEER_NAMES or not is_reference(reference):
            return parse_spec(self.spec)
        return reference, parse_spec(rest)[1]
