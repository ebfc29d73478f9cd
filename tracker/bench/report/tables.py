"""A summary as rows of text, and those rows for a terminal, in Markdown or in LaTeX."""

import re

from tracker.bench.datasets import otb
from tracker.bench.report.summary import DOUBT_SHARES, EFFORT, FLAG_ERRORS, SCORES, Summary, speed
from tracker.bench.run.peers import PEER_NAMES

# The first row is the header.
Rows = list[list[str]]
NOTHING = "-"
_LATEX = {
    mark: rf"\text{name}{{}}"
    for mark, name in zip(
        "\\~^<>|", ("backslash", "asciitilde", "asciicircum", "less", "greater", "bar"), strict=True
    )
}
_RUN_NAMES = {"four-way": "Four-way run", "key-frames": "Key-frame run", "stays": "Stays", "review": "Review"}


def headline(summary: Summary) -> str:
    """What ran."""
    dataset, count = summary["dataset"], len(summary["dataset"]["sequences"])
    protocol = _RUN_NAMES.get(summary["protocol"], summary["protocol"].upper())
    sequences = f"{count} sequence{'s' * (count != 1)}"
    return f"{protocol} on {sequences} ({dataset['frames']:,} frames) of {dataset['name']}"


def machine(summary: Summary) -> str:
    """What the speeds were measured on."""
    if not summary["settings"]:
        return "Any speeds come from the trackers' own time files."
    versions = summary["versions"]
    cpu = "a Dask worker" if summary["settings"]["dask"] else summary["cpu"]
    return (
        f"One thread of {cpu}, with decoding and warm-up left out; "
        f"Python {versions['python']}, OpenCV {versions['opencv']}."
    )


def results_table(summary: Summary) -> Rows:
    """The overall scores, with each speed as a multiple of each peer's on the same sequences."""
    trackers = summary["trackers"]
    peers = [name for name in PEER_NAMES if trackers.get(name, {}).get("fps")]
    auc_title, *titles = SCORES.values()
    speeds = "FPS", *(f"vs {peer}" for peer in peers)
    flags = FLAG_ERRORS | {
        key: title
        for key, title in (DOUBT_SHARES | EFFORT).items()
        if any(key in scores for scores in trackers.values())
    }
    rows = [["Tracker", "Sequences", auc_title, "95% interval", *titles, *flags.values(), *speeds]]
    for name, scores in trackers.items():
        auc, *others = (f"{scores[key]:.3f}" for key in SCORES)
        interval = _span(scores["intervals"]["auc"], ".3f")
        shares = (
            NOTHING if scores.get(key) is None else format(scores[key], ".1f" if key in EFFORT else ".1%")
            for key in flags
        )
        fps = f"{scores['fps']:,.0f}" if scores["fps"] else NOTHING
        ratios = (_speed_ratio(scores["per_sequence"], trackers[peer]["per_sequence"]) for peer in peers)
        rows.append([name, str(scores["sequences"]), auc, interval, *others, *shares, fps, *ratios])
    return rows


def differences_table(summary: Summary) -> Rows:
    """Each pair's difference in AUC. It is clear where its interval leaves out 0."""
    rows = [["Paired difference", "Sequences", "AUC", "95% interval", "Clear"]]
    for pair in summary["differences"]:
        interval = pair["intervals"]["auc"]
        clear = "yes" if interval and interval[0] * interval[1] > 0 else "no"
        name = f"{pair['first']} minus {pair['second']}"
        rows.append([name, str(pair["sequences"]), f"{pair['auc']:+.3f}", _span(interval, "+.3f"), clear])
    return rows


def breakdown_table(summary: Summary, part: str, title: str) -> Rows:
    """Each tracker's AUC for each entry of `lists`, `attributes` or `per_sequence`."""
    groups = [scores[part] for scores in summary["trackers"].values()]
    rows = [[title, *summary["trackers"]]]
    for key in dict.fromkeys(key for group in groups for key in group):
        label = f"{key}: {otb.ATTRIBUTES[key]}" if part == "attributes" else key
        if count := max(group.get(key, {}).get("sequences", 0) for group in groups):
            label += f" ({count})"
        rows.append([label, *(f"{group[key]['auc']:.3f}" if key in group else NOTHING for group in groups)])
    return rows


def _span(interval: list[float] | None, style: str) -> str:
    return f"{interval[0]:{style}} to {interval[1]:{style}}" if interval else NOTHING


def _speed_ratio(own: Summary, peer: Summary) -> str:
    ours, theirs = (speed([side[name] for name in own if name in peer]) for side in (own, peer))
    if not (ours and theirs):
        return NOTHING
    return f"{ours / theirs:.1f}x" if ours >= theirs else f"{ours / theirs:#.2g}x"


def printable(text: str) -> str:
    """Text from a file's name, with nothing that a terminal would obey."""
    return "".join(character if character.isprintable() else "?" for character in text)


def as_columns(rows: Rows) -> str:
    """Aligned for a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        printable("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])) for row in rows
    )


def as_text(summary: Summary) -> str:
    """The report for a terminal."""
    tables = (
        results_table(summary),
        differences_table(summary),
        breakdown_table(summary, "lists", "AUC by list"),
    )
    blocks = [as_columns(rows) for rows in tables if len(rows) > 1]
    return "\n\n".join(
        [printable(headline(summary)), *blocks, "\n".join([machine(summary), *summary["notes"]])]
    )


def as_markdown(summary: Summary) -> str:
    """The results table with what a reader needs to cite it."""
    header, *rows = (f"| {' | '.join(map(_escape, row))} |" for row in results_table(summary))
    rule = "|---|" + "---:|" * (header.count(" | "))
    caption = [
        f"{headline(summary)}: {', '.join(summary['dataset']['sequences'])}.",
        machine(summary),
        *summary["notes"],
    ]
    return "\n".join([header, rule, *rows, "", *map(_escape, caption), ""])


def as_latex(summary: Summary) -> str:
    """The results table as a `tabular` for \\input, which needs no package."""
    header, *rows = (" & ".join(map(_in_latex, row)) + r" \\" for row in results_table(summary))
    caption = (
        f"% {printable(line)}" for line in (f"{headline(summary)}.", machine(summary), *summary["notes"])
    )
    columns = "l" + "r" * (len(results_table(summary)[0]) - 1)
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        header,
        r"\hline",
        *rows,
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join([*caption, *lines, ""])


def _in_latex(text: str) -> str:
    # A row that begins with [ or * would be taken for an option of the line break before it.
    text = re.sub(r"[&%$#_{}\\~^<>|]", lambda mark: _LATEX.get(mark[0], "\\" + mark[0]), printable(text))
    return "{}" + text if text.startswith(("[", "*")) else text


def _escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(text))
