"""Rulers, planes and origins, as text, as JSON and as geometry."""

import json
from dataclasses import replace

import numpy as np
import pytest

from tracker.base.errors import InputError
from tracker.base.records import PixelSize
from tracker.results.measuring.calibration import Calibration

FLOOR = "100,100,300,100,400,300,0,300,8m,5m"


def locate(points, aspect=1, **flags):
    return replace(Calibration.parse(**flags), pixel=PixelSize(aspect)).locate(np.array(points, float), 480)


@pytest.mark.parametrize(
    ("text", "length", "unit"),
    [("0,0,3,4,1m", 1, "m"), (" (0, 0, 3, 4, 25.4 mm) ", 25.4, "mm"), ("0;0;3;4;1e3µm", 1000, "µm")],
)
def test_a_ruler_is_read_as_people_type_it(text, length, unit):
    ruler = {"points": [[0, 0], [3, 4]], "length": length, "unit": unit}
    assert Calibration.parse(ruler=text).to_json() == {"ruler": ruler}


@pytest.mark.parametrize(
    "flags",
    [{}, {"origin": "0"}, {"ruler": "1,2,3,4,5ft", "origin": "7.5,8"}, {"plane": FLOOR, "origin": "2"}],
)
def test_json_gives_the_same_calibration_back(flags):
    calibration = Calibration.parse(**flags)
    assert Calibration.from_json(json.loads(json.dumps(calibration.to_json()))) == calibration
    assert bool(calibration) == bool(flags)


def test_y_goes_up_from_the_bottom_of_the_frame_or_from_the_origin():
    assert locate([(10, 400)]).tolist() == [[10, 80]]
    assert locate([(60, 50)], ruler="0,0,30,40,2m", origin="10,150").tolist() == [[2, 4]]


def test_a_ruler_holds_in_both_directions_when_pixels_are_not_square():
    assert locate([(100, 280)], aspect=2, ruler="0,0,100,0,1m").tolist() == [[1, 1]]


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0]])
def test_a_plane_undoes_perspective_whichever_way_its_corners_go_round(order):
    def photograph(points):
        x, y = np.transpose(points)
        return np.column_stack([100 + 50 * x + 30 * y, 400 - 10 * y + 2 * x]) / (1 + 0.1 * y)[:, None]

    corners = photograph([(0, 5), (8, 5), (8, 0), (0, 0)])[order]
    plane = ",".join(map(str, corners.ravel())) + ",8,5m"
    places = np.array([(1, 1), (4, 2.5), (-2, 9)])
    np.testing.assert_allclose(locate(photograph(places), plane=plane), places, atol=1e-4)
    origin = ",".join(map(str, photograph(places)[0]))
    np.testing.assert_allclose(locate(photograph(places), plane=plane, origin=origin), places - 1, atol=1e-4)


def test_a_point_beyond_the_horizon_has_no_place():
    assert np.isnan(locate([(200, -99), (200, -101)], plane=FLOOR)[:, 0]).tolist() == [False, True]


def test_newer_flags_replace_the_scale_and_keep_the_origin():
    saved = Calibration.parse(plane=FLOOR, origin="2")
    assert saved.updated(Calibration()) == saved
    assert saved.updated(Calibration.parse("0,0,9,9,1m")) == Calibration.parse("0,0,9,9,1m", origin="2")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"ruler": "5,5,5,5,1m"}, "no length"),
        *[({"ruler": f"0,0,9,9,{length}"}, "above 0") for length in ("0m", "-1m", "1e999m")],
        *[({"ruler": f"0,0,9,9,{length}"}, "with a unit") for length in ("1", "m", "1,5m", "1e3", "1=m", "")],
        ({"ruler": ""}, "with a unit"),
        ({"ruler": "nan,0,9,9,1m"}, "finite"),
        ({"plane": "0,0,9,0,0,9,9,9,1m,1m"}, "in order"),
        ({"plane": "0,0,5,0,9,0,0,9,1m,1m"}, "in a line"),
        ({"plane": "0,0,9,0,9,9,0,9,1m,50cm"}, "one unit"),
        ({"plane": FLOOR, "ruler": "0,0,9,9,1m"}, "only one"),
        ({"plane": FLOOR, "origin": "0,-200"}, "horizon"),
        *[({"origin": text}, "X,Y, or the id") for text in ("1.5", "1,2,3", "car", "")],
    ],
)
def test_bad_text_is_refused_with_its_cause(flags, cause):
    with pytest.raises(InputError, match=cause):
        Calibration.parse(**flags)


RULER = {"points": [[0, 0], [9, 9]], "length": 1, "unit": "m"}


@pytest.mark.parametrize(
    "data",
    [
        *[[], {"rular": RULER}, {"ruler": []}, {"ruler": {}}, {"origin": True}, {"origin": "1"}],
        *[
            {"ruler": RULER | bad}
            for bad in ({"unit": "=1"}, {"length": "1"}, {"points": [[0, 0]]}, {"a": 1})
        ],
    ],
)
def test_bad_json_is_refused(data):
    with pytest.raises(InputError):
        Calibration.from_json(data)
