"""Profiles as input: profiles.py SCRATCH_FOLDER

The samples' durations are made up, and so long that no estimate changes their ranking.
"""

import csv
import io
import json
import re
import sys
from pathlib import Path

from model import answer, call, near, run_tests

FOLDER, HERE = Path(sys.argv[1]), Path(__file__).parent
TEXT = (HERE / "kernel_details.csv").read_text(encoding="utf-8")
ROWS = list(csv.reader(io.StringIO(TEXT)))
ATTENTION = "FusedInferAttentionScore"


def run(text, *arguments, encoding="utf-8"):
    (FOLDER / "in.csv").write_bytes(text.encode(encoding))
    done = call("-i", FOLDER / "in.csv", *arguments)
    assert done.returncode == 0, done.stderr
    return done


def read(text, *arguments, **more):
    return json.loads(run(text, *arguments, **more).stdout)


def save(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def find(report, kind):
    return next(kernel for kernel in report["kernels"] if kernel["type"] == kind)


def drop_lines(report):
    lists = {key: [k | {"line": 0} for k in report[key]] for key in ("kernels", "unmodelled")}
    return report | lists


REPORT = read(TEXT)


def test_ranking():
    kernels = REPORT["kernels"]
    assert [kernel["type"] for kernel in kernels] == ["Add", "MatMulV2", ATTENTION, "CastAiCore"]
    for kernel in kernels:
        assert kernel["roofline_us"] <= kernel["best_us"] <= kernel["vendor_us"]
        gain = kernel["measured_total_us"] - kernel["count"] * kernel["best_us"]
        assert near(kernel["gain_us"], 0 if kernel["guessed"] else max(gain, 0))
    assert kernels[-1]["gain_us"] == 0
    for key in ("vendor_us", "best_us"):
        assert near(REPORT[key], sum(kernel[key] * kernel["count"] for kernel in kernels))


def test_equal_rows_are_one_kernel():
    matmul = find(REPORT, "MatMulV2")
    assert (matmul["line"], matmul["count"], matmul["input_shapes"]) == (2, 3, "48,256;640,256")
    assert (matmul["measured_us"], matmul["measured_total_us"]) == (500, 1800)
    assert matmul["measured_pipes_us"]["CUBE"] == 3


def test_coverage():
    counts = {"modelled": 6, "unmodelled": 3, "communication": 1, "repeated": 1, "unreadable": 0}
    assert REPORT["rows"] == counts | {"total": 11}
    modelled = 1800 + 2500.5 + 700 + 0.01
    for key, rest in {"compute_with_shapes": 50, "compute": 60, "total": 160}.items():
        assert near(REPORT["measured_us"][key], modelled + rest)
        assert near(REPORT["coverage"][key], modelled / (modelled + rest))
    assert near(REPORT["projected_us"], REPORT["vendor_us"] + 160)


def test_unmodelled_rows_are_named():
    assert {kernel["type"]: kernel["reason"] for kernel in REPORT["unmodelled"]} == {
        "NonZero": "there is no model of this operator",
        "Cast": "it runs on the AI CPU",
        "my_kernel": "the profile has no shapes for it",
    }
    table = run(TEXT).stderr
    assert (
        "not modelled, 3 rows: NonZero x1 (30 us), Cast x1 (20 us), my_kernel x1 (10 us)" in table
    )
    assert "99.0% of the compute with shapes and 96.9% of the profile" in table
    assert re.search(rf"^{ATTENTION} .* \*$", table, re.M) and "* guessed: the KV length" in table


def test_a_collective_counts_once():
    assert REPORT["measured_us"]["communication"] == 100
    alone = read(save(row for row in ROWS if not row[1].startswith("hcom")))
    assert (alone["measured_us"]["communication"], alone["rows"]["repeated"]) == (90, 0)


def test_kv_length():
    assert [kernel["type"] for kernel in REPORT["kernels"] if kernel["guessed"]] == [ATTENTION]
    assert "--kv-len" in find(REPORT, ATTENTION)["guessed"][0]
    assert REPORT["measured_us"]["guessed"] == 700
    short, long = (read(TEXT, "--kv-len", length) for length in (128, 4096))
    assert short["measured_us"]["guessed"] == 0 and not find(short, ATTENTION)["guessed"]
    assert find(short, ATTENTION)["best_us"] < find(long, ATTENTION)["best_us"]
    assert find(short, "Add") == find(REPORT, "Add")


def test_another_chip():
    other = read(TEXT, "-s", "950PR")
    assert other["soc"].startswith("950PR") and other["measured_us"] == REPORT["measured_us"]
    assert other["vendor_us"] != REPORT["vendor_us"]
    # Each kernel's request can be asked alone.
    results = answer([kernel["request"] for kernel in other["kernels"]], soc="950PR")
    assert [r["latency"] for r in results] == [kernel["best_us"] for kernel in other["kernels"]]


def test_op_summary():
    report = read((HERE / "op_summary.csv").read_text(encoding="utf-8"))
    assert report["rows"]["modelled"] == 4 and report["coverage"]["total"] == 1
    assert "pads [1, 1, 1, 1] are inferred" in find(report, "Conv2D")["guessed"][0]


def test_emitted_ir():
    names = re.findall(r"^// line (\d+) \((\w+)\)", run(TEXT, "--emit-mlir").stdout, re.M)
    assert names == [(str(kernel["line"]), kernel["type"]) for kernel in REPORT["kernels"]]


def test_csv_output():
    names = ["=1+1", "+a", "-a", "@a", 'a,"b"']
    rows = ROWS + [[*ROWS[7][:2], name, *ROWS[7][3:]] for name in names]
    run(save(rows), "-o", FOLDER / "out.CSV")
    with open(FOLDER / "out.CSV", encoding="utf-8", newline="") as file:
        written = {row["type"]: row for row in csv.DictReader(file)}
    assert {"'=1+1", "'+a", "'-a", "'@a", 'a,"b"'} < set(written)
    assert written["MatMulV2"]["input_shapes"] == "[48,256;640,256]"
    assert near(float(written["Add"]["gain_us"]), find(REPORT, "Add")["gain_us"])
    assert "--kv-len" in written[ATTENTION]["note"]
    unmodelled = written["NonZero"]
    assert unmodelled["note"].startswith("not modelled") and not unmodelled["best_us"]


def test_saved_by_a_spreadsheet():
    def with_numbers(write):
        def convert(cell):
            return write(float(cell)) if re.fullmatch(r"\d+\.\d+\t?", cell) else cell

        return [[convert(cell) for cell in row] for row in ROWS]

    german = with_numbers(lambda x: f"{x:,.3f}".translate(str.maketrans(",.", ".,")))
    chinese = save([[*row, "备注"] for row in ROWS])
    for text, encoding in [
        (save(ROWS, quoting=csv.QUOTE_ALL), "utf-8-sig"),
        (save(ROWS, delimiter="\t"), "utf-16"),
        (chinese, "gbk"),
        (save(german, delimiter=";"), "utf-8"),
        (save(with_numbers("{:,.2f}".format)), "utf-8"),
        (save(with_numbers("{:.5E}".format)), "utf-8"),
        (save(row[::-1] for row in ROWS), "utf-8"),
        (save([cell.strip('"') for cell in row] for row in ROWS), "utf-8"),
        (save([["Run 3"], [], [name.upper() for name in ROWS[0]], *ROWS[1:], [""] * 9]), "utf-8"),
    ]:
        assert drop_lines(read(text, encoding=encoding)) == drop_lines(REPORT), text


def test_bad_rows():
    done = run(TEXT.replace("900.000", "#VALUE!").replace("48,640;640", "48,640;641"))
    assert "in.csv:4: the row is left out, since its duration, '#VALUE!'" in done.stderr
    report = json.loads(done.stdout)
    assert report["rows"]["unreadable"] == 1 and find(report, "MatMulV2")["count"] == 2
    assert "[48, 640] and [641] disagree" in report["unmodelled"][0]["reason"]


def test_a_quote_that_is_never_closed_loses_one_row_aloud():
    lines = TEXT.splitlines(keepends=True)
    done = run("".join([*lines[:2], lines[2].partition(";640")[0] + "\n", *lines[3:]]))
    report = json.loads(done.stdout)
    assert "in.csv:3: the row is left out, since a quote in it is never closed" in done.stderr
    assert report["rows"]["total"] == json.loads(run(TEXT).stdout)["rows"]["total"] - 1
    assert any("never closed" in warning for warning in report["warnings"])


def test_a_later_stray_quote_swallows_no_rows():
    header = "Type,Duration(us),Input Shapes,Input Data Types,Name\n"
    rows = [
        'Relu,9.0,64,FLOAT16,"first\n',
        "Relu,9.0,64,FLOAT16,second\n",
        'Relu,9.0,64,FLOAT16,third"\n',
    ]
    done = run(header + "".join(rows))
    assert "in.csv:2: the row is left out" in done.stderr
    assert json.loads(done.stdout)["rows"]["total"] == 2


run_tests(globals())
