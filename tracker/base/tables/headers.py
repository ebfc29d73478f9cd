"""What the names in a table's header mean."""

import re
from collections.abc import Sequence

# For each meaning: its plain names, and then names that count only where no column has an earlier one.
_BOX_NAMES = {
    "x": (
        "x left",
        "x1 xmin minx xpos posx xtl tlx xleft leftx topleftx xtopleft startx xstart bx links gauche",
    ),
    "y": ("y top", "y1 ymin miny ypos posy ytl tly ytop topy toplefty ytopleft starty ystart by oben haut"),
    "w": ("w width bw", "breite largeur ancho larghezza largura breedte"),
    "h": ("h height bh", "höhe hoehe hauteur alto altezza altura hoogte"),
    "right": ("right x2 xmax xbr", "maxx brx xright rightx bottomrightx xbottomright endx xend"),
    "bottom": ("bottom y2 ymax ybr", "maxy bry ybottom bottomy bottomrighty ybottomright endy yend"),
    "cx": ("cx xc centerx centrex xcenter xcentre", "xmid midx"),
    "cy": ("cy yc centery centrey ycenter ycentre", "ymid midy"),
    **{name: (name, "") for name in ("x3", "y3", "x4", "y4")},
}
_OTHER_NAMES = {
    "frame": (
        "frame frameid frameindex framenumber frameno",
        "frameidx framenum framenr frames bild fotograma",
    ),
    "id": (
        "id track trackid target targetid objectid",
        "trackerid trackingid objid object instanceid identity",
    ),
    "label": ("label", "classname labelname categoryname", "name", "class", "category", "objectclass"),
    "absent": ("absent", "islost"),
}
_MEANINGS = {
    name: (rank, key)
    for key, ranks in (_BOX_NAMES | _OTHER_NAMES).items()
    for rank, names in enumerate(ranks, 1)
    for name in names.split()
}
_INITIALS = {"l": "left", "t": "top", "r": "right", "b": "bottom"}
_BOX_PREFIX = re.compile(r"^(boundingbox|bbox|box|bb|rect)")
_OTHER_PREFIX = re.compile(r"^(roi|gt|target|object|obj)")
_LAST_RANK = 9
_ASIDE = re.compile(r"[(\[].{0,20}[)\]]")
# An aside such as (px) is ignored, but one of these changes what the numbers mean.
_OTHER_MEASURE = re.compile(r"%|cent|norm|\b(mid|middle|[cmuµμn]?m|inch|inches)\b")


def column_keys(cells: Sequence[str]) -> tuple[str, ...]:
    """What each of a header's columns holds: a key of the tables above, or a blank for anything else."""
    names = [_plain(cell) for cell in cells]
    if _INITIALS.keys() <= set(names) or {"l", "t", "w", "h"} <= set(names):  # alone, t is a time
        names = [_INITIALS.get(name, name) if {"x", "left"}.isdisjoint(names) else name for name in names]
    if {"x0", "y0"} <= {name[-2:] for name in names}:  # corners that count from 0
        names = [re.sub(r"(?<=[xy])[0-3]$", lambda digit: str(int(digit[0]) + 1), name) for name in names]
    meanings = [_meaning(name) for name in names]
    best = {key: rank for rank, key in sorted(meanings, reverse=True)}
    if _LAST_RANK in (best.get("x"), best.get("cx")):  # beside roi_x, the size is roi_w and not width
        best |= {key: rank for rank, key in meanings if rank == _LAST_RANK}
    return tuple(key if rank == best[key] else "" for rank, key in meanings)


def _plain(cell: str) -> str:
    """A name without its case, punctuation and unit."""
    cell = cell.lower()
    if not any(_OTHER_MEASURE.search(aside) for aside in _ASIDE.findall(cell)):
        cell = _ASIDE.sub("", cell)
    return re.sub(r"(?<=.)(px|pixels?)$", "", re.sub(r"[^\w%]|_", "", cell))


def _meaning(name: str) -> tuple[int, str]:
    """A name's rank and key. `box_width` comes before `width`, which beside it is the picture's."""
    if name in _MEANINGS:
        return _MEANINGS[name]
    for rank, prefix in ((0, _BOX_PREFIX), (_LAST_RANK, _OTHER_PREFIX)):
        _, key = _MEANINGS.get(prefix.sub("", name), (0, ""))
        if key in _BOX_NAMES:
            return rank, key
    return 0, ""
