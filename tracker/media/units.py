"""Units of time and length, as OME defines them and as ImageJ's users type them."""

import math
import re

_POWERS = {"Y": 24, "Z": 21, "E": 18, "P": 15, "T": 12, "G": 9, "M": 6, "k": 3, "h": 2, "da": 1, "": 0}
_POWERS |= {"d": -1, "c": -2, "m": -3, "µ": -6, "n": -9, "p": -12, "f": -15, "a": -18, "z": -21, "y": -24}
_PREFIXES = {prefix: 10.0**power for prefix, power in _POWERS.items()}

_OME_SECONDS = {f"{prefix}s": size for prefix, size in _PREFIXES.items()} | {"min": 60, "h": 3600, "d": 86400}
_TYPED_SECONDS = {
    name: seconds
    for seconds, words in {
        1e-9: "nsec nanosecond",
        1e-6: "usec µsec microsec microsecond",
        1e-3: "msec millisec millisecond",
        1: "sec second",
        60: "min minute",
        3600: "hr hour",
        86400: "day",
    }.items()
    for word in words.split()
    for name in (word, f"{word}s")
} | {"us": 1e-6, "m": 60}

INCH = 0.0254  # metres
_METRES = {f"{prefix}m": size for prefix, size in _PREFIXES.items()} | {
    "Å": 1e-10,
    "thou": INCH / 1000,
    "pt": INCH / 72,
    "li": INCH / 12,
    "inch": INCH,
    "ft": INCH * 12,
    "yd": INCH * 36,
    "mi": INCH * 63_360,
    "ua": 149_597_870_700,
    "ly": 9_460_730_472_580_800,
    "pc": 3.085_677_581_491_367e16,
}


def ome_seconds(unit: str) -> float:
    """The seconds in one of OME's units, whose case counts: Ms is not ms. Others are read as typed."""
    return _OME_SECONDS.get(_plain(unit)) or typed_seconds(unit)


def typed_seconds(unit: object) -> float:
    """The seconds in a unit that is written in any case, or NaN if it is unknown."""
    name = _plain(unit).lower()
    return _OME_SECONDS.get(name) or _TYPED_SECONDS.get(name, math.nan)


def length_unit(text: object) -> str:
    """A unit under its usual name, or blank for pixels."""
    unit = _plain(text)
    if re.fullmatch(r"um|microns?|micromet(er|re)s?", unit):
        return "µm"
    return {"pixel": "", "pixels": "", "px": "", "in": "inch", "inches": "inch"}.get(unit, unit)


def metres(unit: str) -> float:
    """The metres in a unit as `length_unit` names it, or NaN if it is unknown."""
    return _METRES.get(unit, math.nan)


def _plain(text: object) -> str:
    """ImageJ writes µ and Å as escapes, and others as the Greek letter and the ångström sign."""
    unit = re.sub(r"(?i)\\u00b5|\\u03bc|μ", "µ", str(text).strip())
    return re.sub(r"(?i:\\u00c5|\\u212b)|\u212b", "Å", unit)
