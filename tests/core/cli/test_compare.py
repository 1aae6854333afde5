import json

import pytest

from tests.support.cli import tare
from tests.support.experiments import WORKED_CASE, block
from tests.support.files import lay_out

RUNS = "task,arm,input_tokens,output_tokens\nT1,after,800,10\nT1,before,1000,20\n"


@pytest.fixture
def compare(tmp_path):
    def run(files, *options):
        lay_out(tmp_path, files)
        return tare("compare", *files, *options)

    return run


def test_totals_keep_the_names_of_the_input(compare):
    data = compare({"runs.csv": RUNS}, "--json").json
    assert data["totals"] == {"input_tokens": 1800, "output_tokens": 30}
    assert data["runs"][0] == {"task": "T1", "arm": "after", "input_tokens": 800, "output_tokens": 10, "ok": True}
    assert data["metrics"]["input"]["mean_change"] == pytest.approx(-0.2)


def test_the_worked_case_side_by_side(compare):
    rows = [f'{task},"{a:,}","{b:,}"' for task, (a, b) in WORKED_CASE.items()]
    result = compare({"case.csv": "\n".join(["Task,Before,After", *rows])})
    assert "after is 7.0% below before over 5 tasks." in result.out
    assert all(change in result.out for change in ("−8.7%", "−7.3%", "−6.2%", "−2.2%", "−10.4%"))


def test_a_bad_row_is_named_and_the_rest_loads(compare):
    result = compare({"runs.csv": RUNS + "T2,before,many,1\n,after,1,1\nTotal,,1800,30\n"}, "--json")
    assert (result.code, len(result.json["runs"]), len(result.json["problems"])) == (0, 2, 3)
    assert "runs.csv: line 4: input_tokens 'many' is not a number." in result.err


def test_json_rows_have_lines_too(compare):
    runs = [
        {"task": "{T}", "arm": arm, "usage": {"input_tokens": count}}
        for arm, count in zip("ABB", (1.234, 5, [1]), strict=True)
    ]
    for text, line in ((json.dumps({"runs": runs}, indent=1), 17), ("\n".join(map(json.dumps, runs)), 3)):
        result = compare({"runs.json": text}, "--json")
        assert result.json["totals"] == {"input_tokens": 6}
        assert f"line {line}: input_tokens" in result.err


@pytest.mark.parametrize(
    "text", [RUNS, '[{"task": "T", "arm": "A", "input": 1}, {"task": "T", "arm": "B", "input": 2}]']
)
def test_a_fence_copied_from_a_chat_changes_nothing(compare, text):
    assert compare({"a.txt": f"```text\n{text}\n```\n"}, "--json").json == compare({"b.txt": text}, "--json").json


def test_arms_come_from_files_or_models_where_no_column_names_them(compare):
    by_file = compare({"x.csv": "task,total\nT,10\n", "y.csv": "task,total\nT,8\n"}, "--json").json
    by_model = compare({"z.csv": "task,model,total\nT,m,10\nT,n,8\n"}, "--json").json
    assert [arm["name"] for arm in by_file["arms"] + by_model["arms"]] == ["x", "y", "m", "n"]


def test_two_files_are_the_arms_even_where_they_mix_models(compare):
    runs = "task,model,total\nT,m,10\nT,n,8\n"
    data = compare({"x.csv": runs, "y.csv": runs}, "--json").json
    assert [arm["name"] for arm in data["arms"]] == ["x", "y"]
    assert "mixed_models" in [warning["kind"] for warning in data["warnings"]]


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"task,{column},total\n{bad}\nT,lean,80\nT,full,100\n"
            for column in ("arm", "model")
            for bad in ("Be lean,full,many", "T,Full,186,420", ",full,1", '"T,full,1')
        ),
        '{"task": "T", "arm": "full", "total": }\n'
        '{"task": "T", "arm": "lean", "total": 80}\n{"task": "T", "arm": "full", "total": 100}',
    ],
)
def test_a_bad_first_row_does_not_swap_the_arms(compare, text):
    assert "lean is 20.0% below full" in compare({"runs.txt": text}).out


def test_a_secret_in_a_name_or_a_bad_cell_is_not_printed(compare):
    secret = "sk-ant-api03-abcdefghijklmnop0123"
    for options in ((), ("--json",)):
        result = compare({"runs.csv": f"{RUNS}{secret},after,1,1\nT2,after,{secret},1\n"}, *options)
        assert result.code == 0
        assert secret not in result.out + result.err


def test_an_unknown_format_is_wrong_usage(compare):
    assert compare({"runs.csv": RUNS}, "--out", "a.docx").code == 2


def test_three_arms_need_a_choice(compare):
    files = {"runs.csv": RUNS + "T1,lean,500,10\n"}
    assert "Pick two with --arms" in compare(files).err
    assert compare(files, "--arms", "Lean", "before", "--json").json["metrics"]["input"]["mean_change"] == 1


@pytest.mark.parametrize("source", [RUNS, block() + block(task_id="T2", result_ok="usage limit reached")])
def test_the_json_export_can_be_compared_again(compare, source):
    first = compare({"input.txt": source}, "--out", "report.json", "--json").json
    assert tare("compare", "report.json", "--json").json == first


@pytest.mark.parametrize("extension", ["html", "pdf", "md", "csv"])
@pytest.mark.parametrize("source", [RUNS, block(), block(result_ok="false")])
def test_exports(compare, tmp_path, source, extension):
    assert compare({"input.txt": source}, "--out", f"report.{extension}").code == 0
    content = (tmp_path / f"report.{extension}").read_bytes()
    assert content.startswith(b"%PDF") if extension == "pdf" else b"T1" in content


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no table of runs"),
        ("task,arm,total\n", "no runs"),
        ('[{"task": "T",\n', "not valid JSON"),
        ("[" * 500 + "]" * 500, "nested deeper"),
        ("[1]", "no table of runs"),
        (b"\xff\xfe", "not UTF-8"),
        ("task,arm,total\nT,A,1\n", "needs two arms"),
    ],
    ids=range(7),
)
def test_what_cannot_be_compared_names_the_cause(compare, content, cause):
    result = compare({"runs.csv": content})
    assert result.code == 1
    assert cause in result.err


def test_an_input_is_never_written_over(compare, tmp_path):
    assert compare({"runs.csv": RUNS}, "--out", "runs.csv").code == 1
    assert (tmp_path / "runs.csv").read_text() == RUNS
