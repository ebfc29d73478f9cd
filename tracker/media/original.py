"""What a video has besides its pictures, and a video made from it should keep."""

import contextlib
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from tracker.media.decoding import BrokenOffError, Decoder
from tracker.media.rgb import ColourTags
from tracker.media.showing import Presentation


@dataclass(frozen=True)
class Original:
    """A video's clock, the shape of its pixels, and where its sound is.

    Attributes:
        where: The file or URL.
        first_time: When its first frame is shown, in seconds on the clock that the sound shares.
        tick: The step of that clock, in seconds.
        coarse_tick: The longest step that still tells its frames apart.
        mean_rate: The frames a second that its header gives.
        pixel_aspect: A pixel's width over its height, once the picture is upright.
        presentation: How its stored pictures are shown.
        colour: What the values of those pictures stand for.
    """

    where: Path | str = field(repr=False)
    first_time: float
    tick: Fraction
    coarse_tick: Fraction
    mean_rate: Fraction
    pixel_aspect: Fraction
    presentation: Presentation
    colour: ColourTags


def describe(where: Path | str, name: str) -> Original | None:
    """Look at a video's header and first frame. None if it has no frame."""
    with contextlib.closing(Decoder(where, name)) as decoder, contextlib.suppress(BrokenOffError):
        for first in decoder.decode(decoder.packets()):
            stream = decoder.stream
            presentation = Presentation.of(first, stream)
            aspect = Fraction(stream.sample_aspect_ratio or 1)
            frame_tick = 1 / Fraction(stream.guessed_rate or decoder.fps)
            return Original(
                where,
                first_time=decoder.seconds(first.pts or 0),
                tick=Fraction(decoder.tick),
                coarse_tick=frame_tick,
                mean_rate=Fraction(stream.average_rate or 1 / frame_tick),
                pixel_aspect=1 / aspect if presentation.transposed else aspect,
                presentation=presentation,
                colour=ColourTags.of(stream).as_read(),
            )
    return None
