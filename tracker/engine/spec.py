"""Trackers named in text: `NAME` or `NAME:option=value,...`."""

from typing import Any

from tracker.base.errors import InputError

PRESET_NAMES = ("csk", "dcf", "kcf", "fast", "accurate", "neural")
DEFAULT_PRESET = "accurate"


def parse_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """Split a tracker's text into its name and its options, as booleans, numbers or words."""
    name, _, listing = spec.partition(":")
    options = {}
    for item in filter(str.strip, listing.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise InputError(f"{item!r} in the tracker {spec!r} is not of the form option=value")
        if key in options:
            raise InputError(f"the option {key!r} is given twice in the tracker {spec!r}")
        options[key] = _parse_value(value)
    return name.strip(), options


def _parse_value(text: str) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text
