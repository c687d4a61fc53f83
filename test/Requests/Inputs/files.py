"""Requests as people save them, and where the result goes: files.py SCRATCH_FOLDER"""

import json
import re
import sys
from pathlib import Path

from model import call, run_tests

FOLDER = Path(sys.argv[1])
GUIDE = Path(__file__).parent / "guide.json"
TEXT = GUIDE.read_text(encoding="utf-8")
EXPECTED = call("-i", GUIDE, "-s", "910B1").stdout


def read(data, name="in.json"):
    (FOLDER / name).write_bytes(data)
    done = call("-i", FOLDER / name, "-s", "910B1")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_encodings():
    windows = TEXT.replace("\n", "\r\n")
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"):
        assert read(windows.encode(encoding), "请求 1.txt") == EXPECTED, encoding
    assert read(("\ufeff" + windows).encode("utf-16-be")) == EXPECTED


def test_gbk():
    # The second byte of the last character is a backslash.
    result = json.loads(read(TEXT.replace('"core_num"', '"备注": "乗", "core_num"').encode("gbk")))
    for each in result.values():
        assert each.pop("warnings")[0].startswith("备注: ")
    assert result == json.loads(EXPECTED)


def test_spellings():
    for text in (
        TEXT.lower(),
        TEXT.upper(),
        TEXT.replace("FLOAT16", "fp16").replace("FLOAT32", "DT_FLOAT"),
        re.sub(r"\b(\d+)\b", r'"\1"', TEXT),
        re.sub(r"\b(\d+)\b", r"\1.0", TEXT),
    ):
        assert read(text.encode()) == EXPECTED, text


def test_one_object_or_none():
    single = read(json.dumps(json.loads(TEXT)[0]).encode())
    assert json.loads(single) == {"OP_0": json.loads(EXPECTED)["OP_0"]}
    assert json.loads(read(b"[]")) == {}


def test_output():
    path = FOLDER / "out.json"
    path.write_text("old" * 9999)
    done = call("--input", GUIDE, "--soc-type", "Ascend910B1", "--output", path)
    assert (done.returncode, done.stdout, path.read_text()) == (0, "", EXPECTED)
    assert call("-i", "-", "-o", path, text="[{").returncode == 1
    assert path.read_text() == EXPECTED


def test_unwritable_output():
    (FOLDER / "folder").mkdir()
    before = sorted(FOLDER.rglob("*"))
    for path in (FOLDER / "missing" / "out.json", FOLDER / "folder"):
        done = call("-i", GUIDE, "-o", path)
        assert done.returncode == 1 and "cannot write the result" in done.stderr, done.stderr
        assert str(path) in done.stderr and sorted(FOLDER.rglob("*")) == before


run_tests(globals())
