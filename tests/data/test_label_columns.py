import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding.data.reading import read_rows
from grounding.data.rows import Labels


def read(folder, header, cells, labelled=True):
    (folder / "a.csv").write_text(f"file;caption;{header}\na.jpg;a dog;{cells}\n")
    return read_rows(folder / "a.csv", labelled=labelled)[0]


@pytest.mark.parametrize(
    ("header", "cells", "labels"),
    [
        ("x1;y1;x2;y2", "10;20,5;30;40", Labels(box=(10, 20.5, 30, 40))),
        ("width;height;X_min;Y_min;X_max;Y_max", "640;480;10;20;30;40", Labels(box=(10, 20, 30, 40))),
        ("x;y;width;height", "10;20;30;40", Labels(box=(10, 20, 40, 60))),
        ("Box", "[10, 20.5, 30, 40]", Labels(box=(10, 20.5, 30, 40))),
        ("box", "10,20,30,40", Labels(box=(10, 20, 30, 40))),
        ("Start (s);End (s)", "1,5;4 s", Labels(moment=(1.5, 4))),
        ("start_time;end_time", "0:59.5;0:01:15", Labels(moment=(59.5, 75))),
        ("start;end", "1.2E+03;1.300,5", Labels(moment=(1200, 1300.5))),
        ("start;end;absent", ";;Yes", Labels(absent=True)),
        ("width;height", "640;480", Labels()),
    ],
)
def test_labels_as_people_write_them(tmp_path, header, cells, labels):
    assert read(tmp_path, header, cells).labels == labels


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("bbox", "10 20 30 40", "corner and a size"),
        ("box", "0.1 0.2 0.3 0.4", "fractions"),
        ("start;end", "1,200;1500", "thousands or decimals"),
        ("start;end", "4;", "half filled"),
        ("start;end", "4;soon", "'soon'"),
        ("start;end", "4;2", "after its start"),
    ],
)
def test_a_doubtful_label_is_named_but_never_stops_training(tmp_path, header, cells, cause):
    assert cause in read(tmp_path, header, cells).problem
    assert read(tmp_path, header, cells, labelled=False).labels is None


@given(tenths=st.integers(1, 36_000))
def test_a_clock_time_is_its_seconds(tmp_path_factory, tenths):
    row = read(tmp_path_factory.getbasetemp(), "start;end", f"0;{tenths // 600}:{tenths % 600 / 10:04.1f}")
    assert row.labels.moment == pytest.approx((0, tenths / 10))
