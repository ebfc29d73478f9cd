"""Numbers and XML as the exports spell them."""

import re
from xml.etree import ElementTree

from tracker.base.box import Box

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def decimal(value: float, places: int = 3) -> str:
    """A number with no exponent, no trailing zeros and no minus sign on zero."""
    return f"{value:z.{places}f}".rstrip("0").rstrip(".")


def one_based(box: Box) -> str:
    """`x,y,w,h` for the formats whose pixels count from 1."""
    return ",".join(map(decimal, (box.x + 1, box.y + 1, box.w, box.h)))


def xml_document(root: ElementTree.Element) -> str:
    """A whole file, without the characters that XML cannot hold."""
    ElementTree.indent(root)
    text = _NOT_IN_XML.sub("", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
