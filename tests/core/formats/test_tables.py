from datetime import UTC, datetime

import pytest

from tare.core.formats.tables import BadRow, read_table
from tare.core.model.errors import Unreadable

KNOWN = ("Model", "Total Tokens", "Cost", "Date")


@pytest.fixture
def table(tmp_path):
    def read(content):
        path = tmp_path / "usage.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, KNOWN)

    return read


@pytest.mark.parametrize(
    "content",
    [
        "Model,Total Tokens,Cost\nauto,31700,0.04\n",
        "\ufeffModel,Total Tokens,Cost\r\nauto,31700,0.04\r\n",
        "Model,Total Tokens,Cost\rauto,31700,0.04",
        "Model;Total Tokens;Cost\nauto;31.700;0,04 €\n",
        "sep=;\nModel;Total Tokens;Cost\nauto;31\u202f700;0,04\n",
        "Model,Total Tokens,Cost\nauto\u00a0,３１７００,0.04\n",
        "Model\tTotal Tokens\tCost\nauto\t31700.0\t4E-2\n",
        'Usage, by model,,\n,,\n MODEL , total_tokens,cost,\n\n auto , "31,700",$0.04,\n,,\n',
        "Model,Total Tokens,Cost\nauto,31700,0.04\nModel,Total Tokens,Cost\n",
    ],
)
def test_every_way_of_saving_gives_the_same_row(table, content):
    (row,) = table(content).rows
    assert (row.text("model"), row.count("Total Tokens"), row.number("Cost")) == ("auto", 31700, 0.04)


def test_rows_know_their_line_and_a_broken_one_costs_only_itself(table):
    found = table('Title\n\nModel,Cost\n"two\nlines",1\nb,1,2\n"open,3\nc,4\n')
    assert [(row.line, row.text("Model")) for row in found.rows] == [(4, "two\nlines"), (8, "c")]
    assert [message.split(":")[0] for message in found.skipped] == ["line 6", "line 7"]


def test_the_column_settles_an_ambiguous_number(table):
    assert table("Model;Cost\na;1.234\nb;0,5\n").rows[0].number("Cost") == 1234
    assert table("Model;Cost\na;1.234\nb;0.5\n").rows[0].number("Cost") == 1.234
    with pytest.raises(BadRow, match=r"line 2: Cost '1\.234' could be 1\.234 or 1234"):
        table("Model;Cost\na;1.234\n").rows[0].number("Cost")


def test_the_column_settles_an_ambiguous_date(table):
    rows = table("Model,Date\na,02/11/2026 09:15\nb,13/11/2026\nc,2026-11-02T09:15:00.000Z\n").rows
    assert rows[0].moment("Date") == datetime(2026, 11, 2, 9, 15)
    assert rows[2].moment("Date") == datetime(2026, 11, 2, 9, 15, tzinfo=UTC)
    with pytest.raises(BadRow, match="day or the month first"):
        table("Model,Date\na,02/11/2026\n").rows[0].moment("Date")
    with pytest.raises(BadRow, match="not a date"):
        table("Model,Date\na,09:15\n").rows[0].moment("Date")


@pytest.mark.parametrize("cell", ["many", "-3", "1e999", "1e30", "1.2.3"])
def test_a_wrong_count_names_its_line(table, cell):
    with pytest.raises(BadRow, match="line 2: Total Tokens"):
        table(f"Model,Total Tokens\na,{cell}\n").rows[0].count("Total Tokens")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Model,Cost\ncafé,1\n".encode("cp1252"), "not UTF-8"),
        ("Model,Cost\n".encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04", "workbook"),
        ("", "no header row"),
        ("Model,Cost,cost\n", "two columns called 'Cost'"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(table, content, cause):
    with pytest.raises(Unreadable, match=cause):
        table(content)


def test_a_time_zone_is_read_or_named_but_never_dropped(table):
    times = ("10:00 UTC", "12:00 GMT+0200", "12:00 UTC+2", "10:00 CEST")
    *clear, named = table("Model,Date\n" + "".join(f"a,15 Sep 2026 {time}\n" for time in times)).rows
    assert [row.moment("Date") for row in clear] == [datetime(2026, 9, 15, 10, tzinfo=UTC)] * 3
    with pytest.raises(BadRow, match=r"line 5: .* has the time zone CEST"):
        named.moment("Date")
