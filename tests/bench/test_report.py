import re
import shutil
from html.parser import HTMLParser
from itertools import combinations

import numpy as np
import pytest
from matplotlib.figure import Figure

from tests.bench.clips import BLOB, STILL, read_summary, run_command, square_boxes, write_boxes, write_otb
from tracker.bench.report.losses import loss_frames
from tracker.bench.report.plots import spread_labels
from tracker.bench.report.summary import speed
from tracker.bench.report.tables import results_table

MARKUP = '<img src=x onerror=alert(1)>&"|$^$_'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def test_bench_writes_its_table_summary_plots_and_page(clips, tmp_path, capsys):
    out = tmp_path / "out"
    assert run_command("bench", clips, "--tracker", STILL, "--tracker", BLOB, "--out", out) == 0
    summary, printed = read_summary(out), capsys.readouterr().out
    assert (summary["protocol"], summary["comparable"], summary["settings"]["color_order"]) == (
        "ope",
        False,
        "BGR",
    )
    assert summary["versions"]["numpy"] == np.__version__
    assert list(summary["trackers"]) == [BLOB, STILL]
    best, worst = summary["trackers"].values()
    (difference,) = summary["differences"]
    low, high = difference["intervals"]["auc"]
    assert 0 < low < difference["auc"] == pytest.approx(best["auc"] - worst["auc"])
    assert difference["auc"] < high
    for text in (printed, (out / "results.md").read_text()):
        assert all(
            part in text
            for part in ("OPE on 3 sequences (90 frames)", "0.952", "not comparable", summary["cpu"])
        )
    assert "One, Three, Two" in (out / "results.md").read_text()
    assert all(
        (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        for name in ("success", "precision", "speed")
    )
    page = Page(out / "report.html")
    kinds = [attributes["src"].partition(";")[0] for tag, attributes in page.tags if tag == "img"]
    assert kinds == ["data:image/png"] * 3 + ["data:image/jpeg"] * 3
    assert page.texts.count(f"{STILL}, frame 10") == 3
    assert sum(tag == "svg" for tag, _ in page.tags) == 3


def test_names_stay_text(tmp_path):
    write_otb(tmp_path / MARKUP / MARKUP)
    write_boxes(tmp_path / "results" / MARKUP / f"{MARKUP}.txt", square_boxes(30) + 40)
    assert run_command("score", tmp_path / MARKUP, tmp_path / "results", "--out", tmp_path) == 0
    page = Page(tmp_path / "report.html")
    assert MARKUP in page.texts
    assert all(a["src"].startswith("data:") and "onerror" not in a for tag, a in page.tags if tag == "img")
    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    assert r'| \<img src=x onerror=alert(1)\>\&"\|\$^\$\_ | 1 |' in (tmp_path / "results.md").read_text()
    assert (tmp_path / "success.png").exists()


def test_bad_sequences_are_reported_and_the_rest_still_run(clips, tmp_path, capsys, no_plots):
    fussy = "tests.bench.subjects:Fussy"
    write_otb(clips / "Rows").joinpath("groundtruth_rect.txt").write_text("1,2,3,4\n1,2,x,4\n")
    arguments = "bench", clips, "--tracker", BLOB, "--tracker", fussy, "--out", tmp_path
    run_command(*arguments)
    notes = tmp_path / "results" / BLOB.replace(":", "_") / "notes.txt"
    notes.touch()
    (clips / "One" / "img" / "0009.bmp").write_bytes(b"broken")
    capsys.readouterr()
    assert run_command(*arguments) == 1
    summary, said = read_summary(tmp_path), capsys.readouterr().err
    assert {name: scores["sequences"] for name, scores in summary["trackers"].items()} == {BLOB: 2, fussy: 1}
    assert {(f["sequence"], f["tracker"]) for f in summary["failures"]} == {
        ("Rows", None),
        ("One", None),
        ("Three", fussy),
    }
    assert all(cause in said for cause in ("line 2", "0009.bmp", "RuntimeError: too long", "3 sequences"))
    assert summary["differences"][0]["sequences"] == 1
    assert not list(tmp_path.glob("results/*/One.txt"))
    assert notes.exists()


def test_a_run_in_which_nothing_loads_still_says_why(tmp_path, capsys):
    write_otb(tmp_path / "clip").joinpath("groundtruth_rect.txt").write_text("")
    assert run_command("bench", tmp_path / "clip", "--tracker", BLOB, "--out", tmp_path / "out") == 1
    assert "holds no boxes" in capsys.readouterr().err


def test_an_unwritable_folder_is_refused(clips, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert run_command("bench", clips, "--tracker", BLOB, "--out", tmp_path / "file") == 1
    assert "cannot write" in capsys.readouterr().err


def test_box_files_carry_the_names_and_rows_that_each_toolkit_expects(tmp_path, no_plots):
    write_otb(tmp_path / "data" / "Tiger1", 354, size=(96, 48))
    for name, targets in (("Jogging", "12"), ("Human4", "2")):
        truth = write_otb(tmp_path / "data" / name, 5) / "groundtruth_rect.txt"
        truth.with_suffix(".1.txt").touch()
        for target in targets:
            shutil.copy(truth, truth.with_suffix(f".{target}.txt"))
        truth.unlink()
    assert run_command("bench", tmp_path / "data", "--tracker", BLOB, "--out", tmp_path) == 0
    files = {file.stem: np.loadtxt(file, delimiter=",") for file in tmp_path.glob("results/*/*.txt")}
    short = dict.fromkeys(["Jogging.1", "Jogging.2", "Jogging-1", "Jogging-2", "Human4", "Human4-2"], 5)
    assert {name: len(rows) for name, rows in files.items()} == short | {"Tiger1": 349, "Tiger1.got10k": 354}
    assert files["Human4"][1].tolist() == [22, 31, 12, 12]

    names = {
        "tiger1": "Tiger1.got10k",
        "jogging_1": "Jogging.1",
        "Jogging_2": "Jogging.2",
        "Human4_2": "Human4",
    }
    for theirs, ours in names.items():
        write_boxes(tmp_path / "other" / f"{theirs}.txt", files[ours])
    assert run_command("score", tmp_path / "data", tmp_path / "other", "--out", tmp_path) == 0
    scores = read_summary(tmp_path)["trackers"]["other"]
    assert (scores["sequences"], scores["auc"], scores["fps"]) == (4, pytest.approx(20 / 21), None)


def test_score_reports_a_missing_or_short_file(clips, tmp_path, capsys, no_plots):
    write_boxes(tmp_path / "other" / "One" / "One_001.txt", square_boxes(24))
    write_boxes(tmp_path / "other" / "Two.txt", square_boxes(29))
    assert run_command("score", clips, tmp_path / "other", "--out", tmp_path) == 1
    said = capsys.readouterr().err
    assert "no file Three.txt" in said
    assert "has 29 rows but the run has 30 frames" in said
    assert read_summary(tmp_path)["trackers"]["other"]["sequences"] == 1


def test_speed_is_total_frames_over_total_time_and_ratios_use_shared_sequences():
    def tracker(**seconds):
        entries = {name: {"frames": 100, "seconds": value} for name, value in seconds.items()}
        scores = dict.fromkeys(["auc", "precision", "normalized_precision", "success_rate", "sequences"], 1)
        return scores | {
            "fps": speed(list(entries.values())),
            "per_sequence": entries,
            "intervals": {"auc": None},
        }

    header, ours, _ = results_table({"trackers": {"kcf": tracker(a=1, b=9), "dlib": tracker(a=4)}})
    assert (header[-2:], ours[-2:]) == (["FPS", "vs dlib"], ["20", "4.0x"])


def test_the_longest_losses_are_shown_and_a_blip_is_not():
    overlap = np.ones(100)
    overlap[3:6] = overlap[10:16] = overlap[30:50] = overlap[90:] = 0
    overlap[60:85] = np.nan
    assert loss_frames(overlap) == [30, 90]


def test_frames_that_are_found_but_wrong_or_lost_but_right_are_counted(tmp_path, capsys, no_plots):
    truth = square_boxes(20) + np.array([1, 1, 0, 0])
    truth[4:6] = np.nan  # found but wrong, since the tracker still sees the square
    truth[6, 0] += 10  # an overlap of 0.091: found but wrong
    truth[7, 0] += 9  # 0.143: neither
    truth[16, 0] += 4  # lost at exactly 0.5: neither
    truth[17:19] = np.nan  # rightly lost; frames 15 and 19 are lost but right
    write_boxes(write_otb(tmp_path / "data" / "Hard", 20) / "groundtruth_rect.txt", truth)
    write_otb(tmp_path / "data" / "Easy", 10)
    spec, out = "tests.bench.subjects:Doubter", tmp_path / "out"
    assert run_command("bench", tmp_path / "data", "--tracker", spec, "--out", out) == 0
    scores = read_summary(out)["trackers"][spec]
    assert (scores["found_but_wrong"], scores["lost_but_right"]) == (3 / 30, 2 / 30)
    hard = scores["per_sequence"]["Hard"]
    assert (hard["found_but_wrong"], hard["lost_but_right"]) == (3 / 20, 2 / 20)
    for text in (
        capsys.readouterr().out,
        *((out / name).read_text() for name in ("results.md", "report.html")),
    ):
        assert re.search(r"Found but wrong.*Lost but right.*10\.0%.*6\.7%", text, re.DOTALL)


def test_score_does_not_guess_when_a_tracker_was_lost(clips, tmp_path, capsys, no_plots):
    write_boxes(tmp_path / "other" / "Two.txt", square_boxes(30) + 40)
    assert run_command("score", clips / "Two", tmp_path / "other", "--out", tmp_path) == 0
    summary = read_summary(tmp_path)
    assert [summary["trackers"]["other"][key] for key in ("found_but_wrong", "lost_but_right")] == [None] * 2
    row = dict(zip(*results_table(summary), strict=True))
    assert row["Found but wrong"] == row["Lost but right"] == "-"
    assert "do not record losses" in capsys.readouterr().out


def test_the_labels_of_crowded_points_stay_apart_and_inside_the_plot():
    axes = Figure(figsize=(5.6, 4.4)).subplots()
    points = [(0.5, 0.5), (0.56, 0.51), (0.62, 0.49), (0.55, 0.44), (0.99, 0.9)]
    labels = [axes.annotate("opencv-mosse", point, (6, 0), textcoords="offset points") for point in points]
    spread_labels(axes, labels)
    boxes = [label.get_window_extent() for label in labels]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert not any(box.count_contains(axes.transData.transform(points)) for box in boxes)
    assert all(axes.bbox.count_contains(box.corners()) == 4 for box in boxes)


def test_a_paper_gets_labels_pdf_plots_and_a_latex_table(clips, tmp_path):
    def bench(option):
        trackers = "--tracker", f"[Ours] 50%_&=kcf:{option}", "--tracker", "KCF=kcf:paper=true"
        assert run_command("bench", clips, *trackers, "--out", tmp_path / "out") == 0
        return read_summary(tmp_path / "out")

    assert bench("cell=4")["trackers"].keys() == {"[Ours] 50%_&", "KCF"}
    assert all(
        (tmp_path / f"out/{plot}.pdf").read_bytes().startswith(b"%PDF")
        for plot in ("success", "precision", "speed")
    )
    text = (tmp_path / "out/results.tex").read_text()
    columns, body = re.fullmatch(
        r"(?:%.*\n)+\\begin{tabular}{(\w+)}\n((?s:.*))\\end{tabular}\n", text
    ).groups()
    rows = [re.split(r"(?<!\\)&", row) for row in body.replace("\\hline\n", "").split("\\\\\n")[:-1]]
    assert [len(row) for row in rows] == [len(columns)] * 3 and not re.search(r"(?<!\\)[%_#$]", body)
    assert {row[0].strip() for row in rows} == {"Tracker", "KCF", r"{}[Ours] 50\%\_\&"}
    again = bench("cell=2")  # The label is the same, but only the other tracker's runs may be reused.
    assert again["reused_runs"] == len(again["dataset"]["sequences"])
