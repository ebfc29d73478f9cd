"""A CVAT file that is tracked and written back keeps all that tracking did not change."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.media.footage import encode
from tests.runs.clips import frames, true_box
from tracker import Project


def box(frame, more="", inside=""):
    left, top, right, bottom = true_box(frame).xyxy
    corners = f'xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}"'
    return f'<box frame="{frame}" keyframe="1" outside="0" {corners} {more}>{inside}</box>'


TAXI, BUS = (f'<attribute name="kind">{kind}</attribute>' for kind in ("taxi", "bus"))
LANE = '<polygon frame="10" keyframe="1" outside="0" points="100,80;150,80;150,110" />'


@pytest.fixture(params=["forward", "both ways", "through a project"])
def round_trip(run, request):
    def round_trip(meta, *flags):
        encode("square.mp4", frames(40))
        boxes = box(10, 'occluded="0" z_order="2"', TAXI) + box(20, 'occluded="1" z_order="2"', BUS) + box(30)
        Path("task.xml").write_text(
            f"<annotations><meta><task><name>Road</name>{meta}<labels><label><name>car</name></label></labels>"
            f'</task></meta><track id="0" label="car" source="manual" group_id="3">{boxes}</track>'
            f'<track id="1" label="lane">{LANE}</track><tag label="rain" frame="10"/></annotations>'
        )
        command = "track", "square.mp4", "--tracker", "kcf", "--boxes", "task.xml", *flags
        if request.param == "through a project":
            assert run(*command, "--out", "project:a.json").status == 0
            Path("task.xml").unlink()
            command = "track", "a.json"
        assert (
            run(*command, *["--both-ways"] * (request.param == "both ways"), "--out", "back.xml").status == 0
        )
        return ElementTree.parse("back.xml")

    return round_trip


def test_attributes_occlusion_groups_and_other_shapes_are_carried_through(round_trip):
    back = round_trip("", "--box", "100,5,30,30")
    car, lane, added = back.iter("track")
    assert car.attrib == {"id": "0", "label": "car", "source": "manual", "group_id": "3"}
    boxes = {int(box.get("frame")): box for box in car}
    assert [(boxes[at].findtext("attribute"), boxes[at].get("occluded")) for at in range(10, 30)] == (
        [("taxi", "0")] * 10 + [("bus", "1")] * 10
    )
    assert (float(boxes[15].get("xtl")), boxes[15].get("z_order")) == (
        pytest.approx(true_box(15).x, abs=2),
        "2",
    )
    assert [shape.attrib for shape in lane] == [ElementTree.fromstring(LANE).attrib]
    assert (added.get("id"), back.findtext("meta/task/name"), back.find("tag").get("label")) == (
        "2",
        "Road",
        "rain",
    )
    assert [name.text for name in back.iterfind(".//label/name")] == ["car", "object"]


def test_boxes_land_only_on_the_tasks_frames(round_trip):
    back = round_trip(
        "<start_frame>10</start_frame><stop_frame>32</stop_frame><frame_filter>step=5</frame_filter>"
    )
    assert [int(box.get("frame")) for box in back.iter("box")] == [10, 15, 20, 25, 30]


def test_keyframes_beyond_the_run_stay(round_trip):
    boxes = [
        (int(box.get("frame")), box.get("outside"))
        for box in round_trip("", "--start", 20, "--end", 23).iter("box")
    ]
    assert boxes == [(frame, "0") for frame in (10, 20, 21, 22, 30)]


@pytest.mark.parametrize("round_trip", ["through a project"], indirect=True)
def test_a_projects_later_edits_outrank_the_file_that_it_came_from(round_trip):
    round_trip("")
    project, moved = Project.load("a.json"), true_box(20)._replace(y=true_box(20).y + 3)
    project.mark(20, moved, id=0)
    project.rename(0, "van")
    project.remove(1)
    assert project.mark(0, (100, 5, 30, 30)) == 1
    project.export("back.xml")
    van, added = ElementTree.parse("back.xml").iter("track")
    box = van.find("box[@frame='20']")
    assert (van.get("label"), float(box.get("ytl")), box.findtext("attribute")) == ("van", moved.y, "bus")
    assert added.get("label") == "object" and added.find("polygon") is None
