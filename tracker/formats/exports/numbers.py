"""Numbers as the exports spell them."""


def decimal(value: float, places: int = 3) -> str:
    """A number with no exponent, no trailing zeros and no minus sign on zero."""
    return f"{value:z.{places}f}".rstrip("0").rstrip(".")
