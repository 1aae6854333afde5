import pytest

from tare.core.costs import figures

CASES = {
    "count": {28_358: "28,358", -7658: "−7,658", -0.2: "0"},
    "number": {343.4: "343", 5: "5", 10: "10", 5.25: "5.25", 0: "0", 100: "100"},
    "compact": {950: "950", 28_358: "28.4 k", 999_950: "1 M", 131_400_000: "131 M", -2.4e9: "−2.4 B"},
    "percent": {-0.27: "−27%", 0.0383: "3.8%", 0.0001: "<0.1%", 0: "0%", 0.997: "99.7%", 1: "100%"},
    "money": {12.4: "$12.40", 1240.2: "$1,240", 0.001: "<$0.01", -3: "−$3.00", 0: "$0.00"},
}


@pytest.mark.parametrize("name", CASES)
def test_figures(name):
    write = getattr(figures, name)
    assert {value: write(value) for value in CASES[name]} == CASES[name]
    assert write(None) == "unknown"


def test_another_locale():
    german = figures.Notation(".", ",")
    assert [german.count(28_358), german.compact(13_133_470), german.money(12.4)] == ["28.358", "13,1 M", "$12,40"]
