"""Numbers as the exports spell them."""

from tracker.base.box import Box


def decimal(value: float, places: int = 3) -> str:
    """A number with no exponent, no trailing zeros and no minus sign on zero."""
    return f"{value:z.{places}f}".rstrip("0").rstrip(".")


def one_based(box: Box) -> str:
    """`x,y,w,h` for the formats whose pixels count from 1."""
    return ",".join(map(decimal, (box.x + 1, box.y + 1, box.w, box.h)))
