"""Figures out of range, deep nesting, and outputs that cannot be written."""

import re
from pathlib import Path

import programs
import sources
from programs import estimate, get_us, refuses, succeeds, write

# As text, since Python would write the last as Infinity.
WRONG_RATES = ["0", "-1", "1e300", "1e999"]


def write_inputs():
    """A model, a request and a report."""
    estimate(write("small.mlir", sources.negation()))
    write("request.json", programs.model.request("Neg", [[64]]))


def write_chip(figures):
    chip = {"format": 1, "inherits": "910B1"}
    for key, value in figures.items():
        *groups, name = key.split(".")
        group = chip
        for each in groups:
            group = group.setdefault(each, {})
        group[name] = value
    return write("chip.json", chip)


def put_number(path, number):
    return write(path, Path(path).read_text(encoding="utf-8").replace('"NUMBER"', number))


def find_figures(pattern):
    """The figures that a 910B1 has, of those whose keys match."""
    figures = programs.parse(succeeds("ascend-model", "chip", "-s", "910B1"))
    return [key for key, value in figures.items() if value and re.search(pattern, key)]


def test_wrong_rates_of_a_chip():
    write_inputs()
    rates = find_figures(
        r"clock|peak|efficiency|(?<!miss_)(?<!atomic_)(?<!profiler_)bytes_per|k_per|elements_per"
    )
    assert len(rates) > 30
    # Every rate is tried with zero, and the others take turns.
    for index, key in enumerate(rates):
        for number in (WRONG_RATES[0], WRONG_RATES[1 + index % 3]):
            chip = put_number(write_chip({key: "NUMBER"}), number)
            refuses(f"'{key}' is .*, but must be", "ascend-model", "chip", "-s", chip)
    chip = write_chip({"memory.peak_gb_per_s": 0})
    passes = [*programs.LOWERING_PASSES, *programs.TILE_PASSES, programs.CHECKER]
    for option in ["--estimate-latency", *passes]:
        refuses("peak_gb_per_s' is 0", "ascend-opt", "small.mlir", f"{option}=soc={chip}")
    refuses("peak_gb_per_s' is 0", "ascend-run", "small.mlir", "--soc", chip)


def test_chips_at_the_ends_of_the_ranges():
    text = sources.matmul(130, 200, 72) + sources.softmax(130, 72) + sources.convolution(1, 8, 9, 9)
    path = write("kernels.mlir", text)
    slow = {"peak_gb": 0.001, "efficiency": 0.01, "per_cycle": 1, "_cycles": 1e7, "clock": 1}
    fast = {"peak_gb": 1e7, "per_cycle": 1024, "_cycles|_us": 0, "clock": 1e5}
    times = []
    for ends in (fast, {}, slow):
        chip = write_chip({key: end for part, end in ends.items() for key in find_figures(part)})
        times.append(map(get_us, estimate(path, f"soc={chip} profile-dir=profile").values()))
        programs.parse(Path("profile/trace.json").read_text(encoding="utf-8"))
    assert all(0 < least < usual < most for least, usual, most in zip(*times, strict=True))


def test_wrong_rates_of_a_topology():
    body = f"%y = ascend.all_reduce add %a0 ranks 2 : {sources.SMALL} -> {sources.SMALL}"
    path = write("ranks.mlir", sources.function("@f", [sources.SMALL], sources.SMALL, body))
    level = dict(name="all", kind="switch", size=2, gb_per_s=1, latency_us=1, efficiency=1)
    for key in ("size", "gb_per_s", "efficiency"):
        for number in WRONG_RATES:
            write("links.json", {"format": 1, "levels": [level | {key: "NUMBER"}]})
            option = f"--estimate-latency=topology={put_number('links.json', number)}"
            refuses(f"'{key}' is .*, but must be", "ascend-opt", path, option)


def test_wrong_times_in_a_report():
    write_inputs()
    for number in ("-1", "1e308", "1e999"):
        kernel = {"name": "k", "pipeline_us": "NUMBER", "count": 10}
        function = {"name": "f", "pipeline_us": 1, "kernels": [kernel]}
        path = write("wrong.json", {"format": 1, "soc": "910B1", "functions": [function]})
        refuses("wrong.json", "ascend-compare", put_number(path, number), "report.json", "--json")


def test_deep_json():
    write_inputs()
    path, reason = write("deep.json", "[" * 10**6), "too many brackets"
    refuses(reason, "ascend-model", "-i", path)
    refuses(reason, "ascend-compare", path, "report.json")
    for option in ("soc", "topology"):
        refuses(reason, "ascend-opt", "small.mlir", f"--estimate-latency={option}={path}")


def test_deep_mlir():
    depth = 10**5
    attribute = "module attributes {{test.deep = {}}} {{}}".format
    for text in (
        "module {" * depth + "}" * depth,
        attribute("[" * depth + "]" * depth),
        attribute("tuple<" * depth + ">" * depth),
        attribute("affine_map<(d) -> (" + "-" * depth + "d)>"),
    ):
        path = write("deep.mlir", text)
        refuses("more than 256", "ascend-opt", path, "--estimate-latency")
        refuses("more than 256", "ascend-run", path)
    once, nested = (sources.host_loops(*[1] * loops, name=f"@f{loops}") for loops in (1, 200))
    assert len(set(map(get_us, estimate(write("nested.mlir", once + nested)).values()))) == 1


def test_mistakes_that_crash_upstream():
    matrix, vector = "tensor<2x4xf32>", "tensor<2xf32>"
    lists = ["[1, 0", "1", "[a]", "[1.5]", "[1 0]", "[1,]", '["1"]', f"[{2**63}]"]
    # The op, what is right in the place of the @, and what is wrong.
    cases = [
        (
            f"linalg.transpose ins(%m : {matrix}) outs(%m : {matrix}) permutation = @",
            "[0, 0x1]",
            lists,
        ),
        (f"linalg.broadcast ins(%v : {vector}) outs(%m : {matrix}) dimensions = @", "[1]", lists),
        (
            f"linalg.reduce {{arith.addf}} ins(%m : {matrix}) outs(%v : {vector}) dimensions = @",
            "[ // a\n1]",
            lists,
        ),
        (f"tensor.concat dim(@) %v, %v : ({vector}, {vector}) -> tensor<4xf32>", "0", ["-1"]),
        (
            f"tensor.expand_shape %m @ output_shape [1, 2, 4] : {matrix} into tensor<1x2x4xf32>",
            "[[0, 1], [2]]",
            ["[[0, 1], []]", "[[], [0, 1, 2]]"],
        ),
    ]
    header = f"func.func @f(%m: {matrix}, %v: {vector})"
    for op, right, mistakes in cases:
        text = f"{{\n%dimensions = {op}\nreturn\n}}"
        succeeds("ascend-opt", write("op.mlir", header + text.replace("@", right)))
        for mistake in mistakes:
            path = write("op.mlir", header + text.replace("@", mistake))
            for program in ("ascend-opt", "ascend-run"):
                refuses(r"op.mlir:[23]:\d+: error: ", program, path)


def test_an_array_of_indices():
    module = "module attributes {{test.sizes = array<{}: 1, 2>}} {{}}".format
    succeeds("ascend-opt", write("array.mlir", module("i64")))
    refuses(
        r"array.mlir:1:\d+: error: MLIR crashes on",
        "ascend-opt",
        write("array.mlir", module("index")),
    )


def get_writers(path):
    return [
        ["ascend-opt", "small.mlir", f"--estimate-latency=report={path}"],
        ["ascend-run", "small.mlir", "--output", path],
        ["ascend-model", "-i", "request.json", "-o", path],
        ["ascend-opt", "small.mlir", "--estimate-latency", "-o", path],
    ]


def test_unwritable_outputs():
    write_inputs()
    Path("folder").mkdir(exist_ok=True)
    before = set(Path().rglob("*"))
    for path, reason in {"absent/out": "No such file", "folder": "Is a directory"}.items():
        for command in get_writers(path):
            refuses(f"{path}.*{reason}", *command)
    reason = "cannot write small.mlir/.*Not a directory"
    refuses(reason, "ascend-opt", "small.mlir", "--estimate-latency=profile-dir=small.mlir")
    refuses(reason, "ascend-model", "-i", "request.json", "--profile-dir", "small.mlir")
    assert set(Path().rglob("*")) == before


def test_full_device():
    write_inputs()
    # Through a link, so that a program that renames a file onto its output spares the device.
    link = Path("full")
    for command in get_writers(link.name):
        link.unlink(missing_ok=True)
        link.symlink_to("/dev/full")
        refuses("No space left", *command)
    with open("/dev/full", "w", encoding="utf-8") as full:
        for command in (
            ["ascend-opt", "small.mlir", "--estimate-latency"],
            ["ascend-run", "small.mlir"],
            ["ascend-model", "-i", "request.json"],
            ["ascend-compare", "report.json", "report.json"],
        ):
            refuses("No space left", *command, stdout=full)


def test_failed_write_keeps_the_old_file():
    write_inputs()
    for command in get_writers("kept"):
        write("kept", "old")
        before = set(Path().iterdir())
        done = programs.run(*command, file_bytes=100)
        assert done.returncode == 1 and "File too large" in done.stderr, done.stderr
        assert Path("kept").read_text(encoding="utf-8") == "old"
        assert set(Path().iterdir()) == before


def test_more_threads_than_requests():
    write_inputs()
    command = ["ascend-model", "-i", "request.json"]
    assert succeeds(*command, "--jobs", str(2**32 - 1)) == succeeds(*command)


programs.run_tests(globals())
