"""The time step and the pixel size that a TIFF file records, in ImageJ's, OME's or TIFF's own terms."""

import math
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree

import numpy as np
from tifffile import RESUNIT, TiffFile

from tracker.base.records import PixelSize
from tracker.media.planes import PageChoice

_SECONDS = {
    name: seconds
    for seconds, names in {
        1e-9: "ns",
        1e-6: "µs us usec µsec",
        1e-3: "ms msec millisec millisecond",
        1: "s sec second",
        60: "m min minute",
        3600: "h hr hour",
        86400: "d day",
    }.items()
    for name in names.split()
}
_METRES = {"Å": 1e-10, "nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "inch": 0.0254, "m": 1.0}
_TIFF_UNITS: dict[int, float] = {
    RESUNIT.INCH: 0.0254,
    RESUNIT.CENTIMETER: 1e-2,
    RESUNIT.MILLIMETER: 1e-3,
    RESUNIT.MICROMETER: 1e-6,
}
# Most programs write a resolution for printing, such as 72 or 300 dots an inch, which measures nothing.
_FINEST_PRINT = 0.0254 / 1201


@dataclass(frozen=True)
class Scales:
    """What a file records. Each part may be missing.

    Attributes:
        step: Seconds from one frame to the next.
        moments: When each plane was really taken, in seconds, by its time point, channel and slice.
    """

    pixel: PixelSize | None = None
    step: float | None = None
    moments: dict[tuple[float, ...], float] = field(default_factory=dict)

    @classmethod
    def of(cls, file: TiffFile) -> "Scales":
        if file.ome_metadata:
            pixels = ElementTree.fromstring(file.ome_metadata).find("{*}Image/{*}Pixels")
            if pixels is not None:
                return _from_ome(pixels)
        page = file.pages.first
        sides = [1 / _number(dots) for dots in page.resolution] if all(page.resolution) else [math.nan] * 2
        layout = file.imagej_metadata or {}
        step = _seconds(layout.get("finterval"), layout.get("tunit", "s"))
        unit = _length_unit(layout.get("unit", ""))
        if unit in ("", "inch"):  # ImageJ takes a resolution for printing as a scale in inches
            metres = 0.0254 if unit else _TIFF_UNITS.get(page.resolutionunit, math.nan)
            microns = [side * metres * 1e6 for side in sides]
            pixel = _pixel(microns[0], "µm", microns[1], "µm") if sides[0] * metres < _FINEST_PRINT else None
        else:
            pixel = _pixel(sides[0], unit, sides[1], _length_unit(layout.get("yunit", unit)))
        return cls(pixel, step if step > 0 else None)

    def times(self, count: int, plane: PageChoice) -> np.ndarray | None:
        """Those of the first frames in a channel and a slice. The step is only what was asked for."""
        keys = ((point, plane.channel or 0, plane.slice or 0) for point in range(count))
        moments = np.array([self.moments.get(key, math.nan) for key in keys])
        if count > 1 and (np.diff(moments) > 0).all():
            return moments - moments[0]
        return None if self.step is None else np.arange(count) * self.step


def _from_ome(pixels: ElementTree.Element) -> Scales:
    (width, across), (height, down) = (
        (_number(pixels.get(name)), _length_unit(pixels.get(f"{name}Unit", "µm")))
        for name in ("PhysicalSizeX", "PhysicalSizeY")
    )
    step = _seconds(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
    moments = {
        tuple(_number(plane.get(name, 0)) for name in ("TheT", "TheC", "TheZ")): _seconds(
            plane.get("DeltaT"), plane.get("DeltaTUnit", "s")
        )
        for plane in pixels.iterfind("{*}Plane")
    }
    pixel = (
        _pixel(width, across, width, across) if math.isnan(height) else _pixel(width, across, height, down)
    )
    return Scales(pixel, step if step > 0 else None, moments)


def _pixel(width: float, unit: str, height: float, height_unit: str) -> PixelSize | None:
    if height_unit != unit:
        height *= _METRES.get(height_unit, math.nan) / _METRES.get(unit, math.nan)
    return PixelSize(width, height, unit) if unit.isalpha() and width > 0 and height > 0 else None


def _length_unit(text: object) -> str:
    """A unit under its usual name, or blank for pixels."""
    unit = _with_micro(text)
    if re.fullmatch(r"um|microns?|micromet(er|re)s?", unit):
        return "µm"
    return {"pixel": "", "pixels": "", "px": "", "in": "inch", "inches": "inch"}.get(unit, unit)


def _seconds(value: object, unit: object) -> float:
    name = _with_micro(unit).lower()
    return _number(value) * _SECONDS.get(name, _SECONDS.get(name.removesuffix("s"), math.nan))


def _with_micro(text: object) -> str:
    """ImageJ writes µ as an escape, and others as the Greek letter."""
    return re.sub(r"(?i)\\u00b5|\\u03bc|μ", "µ", str(text).strip())


def _number(value: object) -> float:
    """NaN for anything but a finite number."""
    try:
        number = float(str(value))
    except ValueError:
        return math.nan
    return number if math.isfinite(number) else math.nan
