"""The JSON, the CSV and the page say the same, and so does ascend-opt of the programs."""

import csv
import json
import shlex
import subprocess
from html.parser import HTMLParser
from itertools import product
from math import isclose

from configs import PUBLISHED, TINY
from sizing import SCRATCH, call, size

STEPS = list(product(("prefill", "decode"), ("vendor", "best")))


def check_keys():
    result = size(TINY["sparse"], "-s 910B4 --tp 2 --ep 4 --batch 3 --prompt 5 --context 9")
    assert (result["format"], result["soc"], result["options"]["dp"]) == (1, "910B4", 2)
    memory = {"weights_bytes", "kv_cache_bytes", "workspace_bytes", "fits", "max_batch"}
    assert memory <= result["memory"].keys() and "host" in result["note"]
    for phase, kernels in STEPS:
        step = result[phase][kernels]
        exposed, tokens = step["exposed_communication_us"], 2 * 3 * (5 if phase == "prefill" else 1)
        assert exposed > 0 and isclose(step["total_us"], step["compute_us"] + exposed, rel_tol=1e-5)
        assert isclose(sum(step["kinds_us"].values()), step["compute_us"], rel_tol=1e-5)
        assert isclose(step["tokens_per_s"] * step["total_us"], tokens * 1e6, rel_tol=1e-5)
    assert "decode" not in size(TINY["dense"], "--prompt 1")
    assert "prefill" not in size(TINY["dense"], "--context 0")


def check_programs():
    options = "-s 910B4 --tp 2 --ep 2 --batch 2 --prompt 5 --context 200"
    result = size(TINY["latent"], options)
    programs = call(TINY["latent"], options, "--emit-mlir").stdout.split("// -----\n")
    for (phase, kernels), program in zip(STEPS, programs, strict=True):
        command = shlex.split(program.partition("\n")[0].removeprefix(f"// {phase}-{kernels}: "))
        command[-1] += (" " if "=" in command[-1] else "=") + "report=-"
        text = subprocess.check_output([*command, "-o", "/dev/null"], input=program.encode())
        total = json.loads(text)["functions"][0]["pipeline_us"]
        assert isclose(total, result[phase][kernels]["total_us"], rel_tol=1e-6), (phase, kernels)


def check_depth():
    """A copy of the cache's stack, or of the weights', would grow with the square of the layers."""
    config, options = PUBLISHED["Llama-3.2-1B"][0], "--batch 4 --prompt 64 --context 1000"
    few, many = (size(config | {"num_hidden_layers": count}, options) for count in (4, 64))
    for phase, kernels in STEPS:
        before, after = (each[phase][kernels]["modules_us"] for each in (few, many))
        assert before.keys() == after.keys()
        assert not [name for name in before if after[name] > 16 * 1.05 * before[name]], after
    for phase in "prefill", "decode":
        assert many[phase]["best"]["total_us"] <= many[phase]["vendor"]["total_us"]
        before, after = (each[phase]["vendor"]["modules_us"] for each in (few, many))
        assert after["self_attn.cache"] > 8 * before["self_attn.cache"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(path.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name == "href"]

    def handle_data(self, data):
        self.texts.append(data.strip())


def check_lists():
    name, chip, folder = '<b>a,"b"</b>', SCRATCH / "chip.json", SCRATCH / "lists"
    chip.write_text(json.dumps({"format": 1, "name": name, "inherits": "910B1"}))
    more = "-s", f"910B4,{chip}", "--profile-dir", folder, "-o", "-"
    done = call(TINY["dense"], "--context 7 --tp 1,3 --batch 1,4", *more, status=1)
    results = json.loads(done.stdout)["results"]
    with open(folder / "sizing.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    wanted = list(product(("910B4", name), (1, 3), (1, 4)))
    assert [(row["soc"], int(row["tp"]), int(row["batch"])) for row in rows] == wanted
    page = Page(folder / "report.html")
    for row, result in zip(rows, results, strict=True):
        assert bool(row["error"]) == (row["tp"] == "3")
        # A quote keeps a spreadsheet from taking "--tp" for a formula.
        assert row["error"].removeprefix("'") == result.get("error", "")
        if not row["error"]:
            total = result["decode"]["best"]["total_us"]
            assert row["decode_best_us"] == f"{total:.2f}" and f"{total / 1e3:.2f}" in page.texts
            assert int(row["max_batch"]) == result["memory"]["max_batch"]
    assert [page.tags.count(tag) for tag in ("circle", "polyline", "tr", "b")] == [4, 2, 9, 0]
    assert name in page.texts and done.stderr.count("does not split") == 1


def check_profiles():
    folder, table = SCRATCH / "one", SCRATCH / "one.CSV"
    call(TINY["dense"], "--prompt 4 --context 4", "--profile-dir", folder, "-o", table)
    assert table.read_text() == (folder / "sizing.csv").read_text()
    links = Page(folder / "report.html").links
    assert len(links) == len(STEPS) and all((folder / link).is_file() for link in links)


check_keys()
check_programs()
check_depth()
check_lists()
check_profiles()
