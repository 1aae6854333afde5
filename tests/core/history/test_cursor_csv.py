import pytest

from tests.support.cli import tare

TOKENS = "Input (w/ Cache Write),Input (w/o Cache Write),Cache Read,Output Tokens,Total Tokens"
FIGURES = "1000,200,30000,500,31700"
WHEN = "2026-11-02T09:15:00.000Z"
FORMS = {
    "oldest": f"Date,Model,{TOKENS},Cost,Cost to you\n{WHEN},auto,{FIGURES},$0.04,$0\n",
    "later": f"Date,Kind,Model,Max Mode,{TOKENS},Cost\n{WHEN},Included,auto,No,{FIGURES},0.04\n",
    "team": f"Date,User,Kind,Model,Max Mode,{TOKENS},Cost\n{WHEN},a@example.invalid,free,auto,No,{FIGURES},Free\n",
    "requests": f"Date,User,Kind,Model,Max Mode,{TOKENS},Requests\n{WHEN},a,Included,auto,No,{FIGURES},1\n",
    "current": (
        f"Date,Cloud Agent ID,Automation ID,Kind,Model,Max Mode,{TOKENS},Cost\n{WHEN},,,On-Demand,auto,No,{FIGURES},\n"
    ),
    "spreadsheet": (
        f"\ufeffMy usage;;\r\n;;\r\nDate;Model;{TOKENS.replace(',', ';')};Cost\r\n"
        "02.11.2026 09:15;auto;1.000;200;30.000;500;31.700;0,04\r\n;;;;;;;\r\n"
    ),
}


def usage(tmp_path, text, *options):
    (tmp_path / "usage.csv").write_bytes(text.encode())
    return tare("usage", "--csv", "usage.csv", *options)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_figures(tmp_path, form):
    found = usage(tmp_path, FORMS[form], "--json").json
    wanted = {"calls": 1, "input": 200, "cache_write": 1_000, "cache_read": 30_000, "output": 500}
    assert found["totals"].items() >= (wanted | {"weighted_input": 4_450}).items()
    assert [day["date"] for day in found["days"]] == ["2026-11-02"]
    assert found["totals"]["dollars"] == {"team": 0, "requests": None, "current": None}.get(form, 0.04)


def test_a_bad_row_is_named_and_the_rest_loads(tmp_path):
    more = f'{WHEN},Included,auto,No,lots,1,1,1,4,0\n{WHEN},"Errored, No Charge",auto,No,,,,,,\n'
    result = usage(tmp_path, FORMS["later"] + more)
    assert (result.code, "Calls: 2" in result.out) == (0, True)
    assert "line 3: Input (w/ Cache Write) 'lots' is not a number" in result.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,age\nx,3\n", "no header row"),
        ("Date,Model,Cost\n", "no column 'Input (w/o Cache Write)'"),
        (FORMS["later"].replace(WHEN, "02/11/2026"), "day or the month first"),
    ],
)
def test_a_wrong_file_names_the_cause(tmp_path, text, cause):
    result = usage(tmp_path, text)
    assert (result.code, cause in result.err) == (1, True)
