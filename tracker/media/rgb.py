"""FFmpeg's filters that bring any video's colour to ordinary RGB."""

from typing import NamedTuple

from tracker.media.libav import av

# FFmpeg's numbers for matrices, curves and primaries, which are those of ITU-T H.273.
_BT709, _BT601, _YCGCO, _BT2020 = 1, 6, 8, 9
_PQ, _HLG = 16, 18
_PLAIN_MATRICES = {_BT709, 4, 5, _BT601, 7, _BT2020}  # those that the `scale` filter knows
_LIKE_BT2020 = {10, 11, 12, 13, 14}

# From a signal `ld(0)` to light, where 1 is the reference white of 203 cd/m². The curves are BT.2100's.
_LIGHT = {
    _PQ: "st(0,pow(ld(0),1/78.84375));"
    "pow(max(ld(0)-0.8359375,0)/(18.8515625-18.6875*ld(0)),1/0.1593017578)*10000/203",
    _HLG: "pow(if(lt(ld(0),0.5),ld(0)*ld(0)/3,(exp((ld(0)-0.55991073)/0.17883277)+0.28466892)/12),"
    "1.2)*1000/203",
}
_KNEE = 0.7  # light up to this is kept as it is, and all that is brighter is eased into the rest
_BT2020_TO_BT709 = "1.6605:-0.5876:-0.0728:0:-0.1246:1.1329:-0.0083:0:-0.0182:-0.1006:1.1187"


class ColourTags(NamedTuple):
    """What a picture's RGB values stand for."""

    primaries: int = 2  # not stated
    curve: int = 2

    @classmethod
    def of(cls, stream: av.VideoStream) -> "ColourTags":
        """Those of a stream that has begun to be decoded. 0 is reserved."""
        return cls(stream.codec_context.color_primaries or 2, stream.codec_context.color_trc or 2)

    def as_read(self) -> "ColourTags":
        """What they are once `to_rgb` has been applied."""
        return ColourTags(_BT709, _BT709) if self.curve in _LIGHT else self


def usual_matrix(width: int, height: int) -> int:
    """The matrix that players assume of a video that states none."""
    return _BT709 if width >= 1280 or height > 576 else _BT601


def to_rgb(frame: av.VideoFrame, tags: ColourTags) -> list[str]:
    """The filters to put before a `scale` that gives RGB."""
    matrix = frame.colorspace
    # Without these tags, `scale` neither converts between them nor refuses those that it does not know.
    untagged = "setparams=color_primaries=unknown:color_trc=unknown"
    if frame.format.is_rgb or matrix in _PLAIN_MATRICES:
        chain = [untagged]
    elif matrix == _YCGCO:
        chain = ["colorspace=all=bt709:iall=bt709:ispace=ycgco:fast=1", untagged]
    else:
        wide = matrix in _LIKE_BT2020 or tags.curve in _LIGHT
        chain = [f"{untagged}:colorspace={_BT2020 if wide else usual_matrix(frame.width, frame.height)}"]
    if tags.curve in _LIGHT:
        chain += _tone_mapping(tags.curve, wide=tags.primaries != _BT709)
    return chain


def _tone_mapping(curve: int, *, wide: bool) -> list[str]:
    """HDR to ordinary colour. PyAV's FFmpeg has no zscale, and its `scale` needs seconds to set this up."""
    room = 1 - _KNEE
    eased = f"st(1,max(ld(0)-{_KNEE},0));min(ld(0),{_KNEE})+{room}*ld(1)/(ld(1)+{room})"
    return [
        "scale",
        "format=gbrp16le",
        _curve(f"st(0,({_LIGHT[curve]}));{eased}"),
        *([f"colorchannelmixer={_BT2020_TO_BT709}"] if wide else []),
        _curve("pow(ld(0),1/2.4)"),
    ]


def _curve(expression: str) -> str:
    return "lutrgb=" + ":".join(f"{channel}='st(0,val/maxval);maxval*({expression})'" for channel in "rgb")
