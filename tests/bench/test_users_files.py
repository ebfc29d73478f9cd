"""A benchmark replaces only its own unedited output."""

import pytest

from tests.bench.clips import BLOB, run_command, square_boxes, write_boxes

pytestmark = pytest.mark.usefixtures("no_plots")
RESULTS = f"results/{BLOB.replace(':', '_')}"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "paper"


@pytest.fixture
def bench(clips, out):
    return lambda *flags: run_command("bench", clips, "--tracker", BLOB, "--out", out, *flags)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def test_the_users_files_under_our_names_are_kept_and_named(bench, out, capsys, monkeypatch):
    monkeypatch.setattr("tracker.bench.report.write.PLOTS", {"success": "Success"})
    names = "results.md", "summary.json", "report.html", "success.png", f"{RESULTS}/One.txt"
    (out / RESULTS).mkdir(parents=True)
    for name in names:
        (out / name).write_text(f"my {name}")
    assert bench() == 0
    assert {f"my {name}".encode() for name in names} <= set(contents(out).values())
    assert not any((out / name).read_bytes().startswith(b"my ") for name in names)
    assert "results.kept-1.md" in capsys.readouterr().err


def test_a_plot_that_is_not_drawn_does_not_delete_the_users_picture(clips, out, monkeypatch):
    monkeypatch.setattr("tracker.bench.report.write.PLOTS", {"speed": "Speed"})
    write_boxes(out / "other" / "Two.txt", square_boxes(30))
    (out / "speed.png").write_text("mine")
    assert run_command("score", clips / "Two", out / "other", "--out", out) == 0
    assert b"mine" in contents(out).values()


def test_a_rerun_replaces_its_own_files_and_keeps_an_edited_one(bench, out):
    assert bench() == 0
    names = set(contents(out))
    assert bench() == 0
    assert set(contents(out)) == names
    (out / RESULTS / "Two.txt").write_text("corrected")
    assert bench() == 0
    assert (out / "kept-1" / RESULTS / "Two.txt").read_text() == "corrected"


def test_running_other_sequences_keeps_the_earlier_box_files(bench, out):
    assert bench("--sequences", "One") == 0
    earlier = contents(out / RESULTS)
    assert bench("--sequences", "Two") == 0
    assert len(earlier) == 2
    assert earlier.items() < contents(out / RESULTS).items()


def test_a_call_in_which_nothing_finishes_leaves_every_earlier_file(bench, clips, out, capsys):
    assert bench("--sequences", "One") == 0
    earlier = contents(out)
    (clips / "One" / "img" / "0001.bmp").write_bytes(b"broken")
    assert bench("--sequences", "One") == 1
    assert "0001.bmp" in capsys.readouterr().err
    assert contents(out) == earlier
