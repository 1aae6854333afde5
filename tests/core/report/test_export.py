import csv
import io
import json
import os
from html.parser import HTMLParser

import pytest
from pypdf import PdfReader

from tare.core.model.errors import TareError
from tare.core.report.document import (
    BarChart,
    Bullets,
    Column,
    Document,
    Figure,
    LineChart,
    Paragraph,
    Section,
    Series,
    Table,
    Unit,
)
from tare.core.report.drawing import WIDTH, draw
from tare.core.report.export import FORMATS, export

COLUMNS = [Column("Name"), Column("Tokens", Unit.COUNT)]


def everywhere(text):
    """A document with this text in every place that holds one."""
    series = [Series(text, [1, 2]), Series("other", [None, 3])]
    blocks = [
        Paragraph(text),
        Bullets([text]),
        Table([Column(text), COLUMNS[1]], [[text, 28_358]], [text, None], text),
        BarChart(text, [text, "b"], series, horizontal=True),
        BarChart(text, [text, "b"], series, stacked=False),
        LineChart(text, series, [text, "b"], x_title=text),
    ]
    return Document(text, text, [Figure(text, text, text)], [Section(text, blocks)], {"name": text})


def exported(document, suffix, home):
    path = home / f"report{suffix}"
    export(document, path, home)
    if suffix.lower() == ".pdf":
        return "\n".join(page.extract_text() for page in PdfReader(path).pages)
    return path.read_text(encoding="utf-8-sig")


@pytest.mark.parametrize("suffix", [*FORMATS, ".HTML", ".Pdf"])
def test_no_secret_and_no_home_in_any_format(home, suffix):
    text = exported(everywhere(f"{home}/rules/a.md sk-ant-abcdef0123456789"), suffix, home)
    assert "~/rules/a.md" in text
    assert home.parent.name not in text
    assert "abcdef0123456789" not in text
    assert "28,358" in text or "28358" in text


def test_only_the_home_folder_itself_is_shortened(home):
    slug = "".join(letter if letter.isalnum() else "-" for letter in str(home))
    document = Document("t", data={"paths": [f"{home}y/a", f"{home}/.claude/projects/{slug}-shop/MEMORY.md"]})
    assert json.loads(exported(document, ".json", home))["paths"] == [
        f"{home}y/a",
        "~/.claude/projects/~-shop/MEMORY.md",
    ]


def test_a_name_stays_text_in_a_web_page(home):
    name = "\"><script>alert(1)</script><img src='x'>"
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.handle_data = words.append
    parser.feed(exported(everywhere(name), ".html", home))
    assert {"svg", "rect", "polyline", "table"} <= set(tags)
    assert not {"script", "img", "link", "a"} & set(tags)
    assert name in words


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("a|b\n# c", r"a\|b \# c"),
        ("![x](http://e.test)", r"!\[x\](http\://e.test)"),
        ("<b>*x*</b> _y_", r"\<b\>\*x\*\</b\> \_y\_"),
        ("1. one", r"1\. one"),
        ("- one", r"\- one"),
        ("mcp__db__run costs $3.50", "mcp__db__run costs $3.50"),
    ],
)
def test_a_name_stays_text_in_markdown(home, name, written):
    assert f"| {written} | 28,358 |" in exported(everywhere(name), ".md", home)


@pytest.mark.parametrize("name", ["=1+1", "+x", "-x", "@x", " =x", "\t=x"])
def test_a_name_is_no_formula_in_a_spreadsheet(home, name):
    table = Table(COLUMNS, [[name, -5], ["a;=1", None]])
    text = exported(Document("t", sections=[Section("s", [table])]), ".csv", home)
    assert list(csv.reader(io.StringIO(text))) == [
        ["Name", "Tokens"],
        ["'" + name.replace("\t", " "), "-5"],
        ["a;=1", "unknown"],
    ]
    assert '"a;=1"' in text


def test_a_name_stays_text_in_a_pdf(home):
    assert "<b>x</b> &amp; <img/>" in exported(everywhere("<b>x</b> &amp; <img/>"), ".pdf", home)


@pytest.mark.parametrize("letter", "éЖ語א🙂")
def test_no_letter_vanishes_from_a_pdf(home, letter):
    text = exported(everywhere(f"a{letter}z"), ".pdf", home)
    assert f"a{letter}z" in text or f"a[U+{ord(letter):04X}]z" in text


@pytest.mark.parametrize("suffix", FORMATS)
def test_unprintable_and_endless_names(home, suffix):
    table = Table(COLUMNS, [["a\ud83d\x1b\u202ez", float("nan")], ["x" * 12_000, 1]])
    text = exported(Document("t", sections=[Section("s", [table])]), suffix, home)
    assert r"a\ud83d\x1b\u202ez" in text.replace("\\\\", "\\")
    assert text.count("x") >= 12_000


@pytest.mark.parametrize("values", [[], [0, 0], [None, None], [-5, 3], [1e-9, 2e-9], [4e12, 1]])
def test_charts_stay_inside_their_frame(values):
    names, series = ["a", "b"][: len(values)], [Series("s", values), Series("t", values)]
    charts = [BarChart("t", names, series, stacked=s, horizontal=h) for s in (True, False) for h in (True, False)]
    for chart in (*charts, LineChart("t", series, names), LineChart("t", series)):
        shapes = draw(chart)
        assert all(
            0 <= one.x <= WIDTH and 0 <= one.y <= shapes.height for one in (*shapes.bars, *shapes.dots, *shapes.labels)
        )


def test_bars_are_in_proportion():
    chart = BarChart("t", ["a", "b"], [Series("s", [300, 100])], horizontal=True)
    long, short = draw(chart).bars
    assert long.width / short.width == pytest.approx(3, rel=0.01)


def test_a_place_that_cannot_be_written_is_named(home):
    os.mkfifo(home / "pipe.md")
    for name, cause in (("a.docx", "End it in one of"), ("no/a.md", "cannot be written"), ("pipe.md", "ordinary file")):
        with pytest.raises(TareError, match=cause):
            export(Document("t"), home / name, home)
