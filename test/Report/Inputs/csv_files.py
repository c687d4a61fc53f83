"""Checks a profile's CSV files and its folder: csv_files.py SCRATCH_FOLDER EXAMPLES_FOLDER"""

import csv
import hashlib
import json
import math
import subprocess
import sys
from pathlib import Path

SCRATCH, EXAMPLES = map(Path, sys.argv[1:])
FILES = ("OpBasicInfo", "PipeUtilization", "Memory", "L2Cache")
# The start of the SHA-256 of each header that `msprof op` writes, without its last comma.
HEADERS = {
    "910B1": ("f2a3f89d37ba673b", "d26541e19abfab02", "9f9a6f2b2e6fb2c6", "090b4e0ab0e13431"),
    "950PR": ("f2a3f89d37ba673b", "669d5818833133aa", "648942f362f658a7", "0a5312e804702ee1"),
}
HEADERS["910_9382"] = HEADERS["910B1"]
PIPES = {
    "aic": {"cube": "CUBE", "mte1": "MTE1", "mte2": "MTE2", "fixpipe": "FIXPIPE"},
    "aiv": {"vec": "VEC", "mte2": "MTE2_AIV", "mte3": "MTE3"},
}


def near(a, b):
    return math.isclose(float(a), float(b), rel_tol=1e-4, abs_tol=1e-4)


def example(name):
    return (EXAMPLES / f"{name}.mlir").read_text("utf-8")


def estimate(folder, source, options=""):
    command = ["ascend-opt", f"--estimate-latency=profile-dir={folder} {options}"]
    return subprocess.run(command, input=source, text=True, capture_output=True, check=False)


def profile(name, source, options=""):
    """The folder of a module's profile, and the kernels of its JSON report."""
    folder = SCRATCH / name
    done = estimate(folder, source, options)
    assert done.returncode == 0, done.stderr
    report = json.loads((folder / "report.json").read_text("utf-8"))
    return folder, report["functions"][0]["kernels"]


def read(folder, name):
    """The rows of a file. Each line ends in a comma, and has a cell for each column."""
    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, strict=True)
    assert all(line.pop() == "" and all(line) for line in (header, *rows)), name
    return [dict(zip(header, row, strict=True)) for row in rows]


def total(rows, column):
    return sum(float(row[column]) for row in rows if row[column] != "NA")


def get_unit(row):
    return "aic" if row["sub_block_id"] == "cube0" else "aiv"


def check_basic_info(row, kernel):
    cube, vector = kernel["cores"]["CUBE"], kernel["cores"]["VEC"]
    assert row["Op Name"] == kernel["name"] and row["Pid"] == "NA"
    assert row["Op Type"] == {"mixed": "mix"}.get(kernel["kind"], kernel["kind"])
    assert near(row["Task Duration(us)"], kernel["pipeline_us"])
    assert row["Block Dim"] == str(cube or vector)
    assert row["Mix Block Dim"] == (str(vector) if cube and vector else "NA")


def check_cores(rows, kernel, clock):
    cube, vector = kernel["cores"]["CUBE"], kernel["cores"]["VEC"]
    per_block = 2 if cube else 1
    cores = [(i, "cube0") for i in range(cube)]
    cores += [(i // per_block, f"vector{i % per_block}") for i in range(vector)]
    assert [(int(row["block_id"]), row["sub_block_id"]) for row in rows] == sorted(cores)
    for row in rows:
        unit = get_unit(row)
        other = "aiv" if unit == "aic" else "aic"
        assert {cell for column, cell in row.items() if column.startswith(other)} == {"NA"}
        assert abs(float(row[f"{unit}_time(us)"]) * clock - int(row[f"{unit}_total_cycles"])) < 1
    last = max(float(row[f"{get_unit(row)}_time(us)"]) for row in rows)
    assert near(last, kernel["pipeline_us"] - kernel["launch_us"])


def check_pipes(rows, kernel):
    for unit, pipes in PIPES.items():
        own = [row for row in rows if get_unit(row) == unit]
        for row in own:
            assert row[f"{unit}_icache_miss_rate"] == "NA"
            for pipe in (*pipes, "scalar"):
                ratio = float(row[f"{unit}_{pipe}_time(us)"]) / float(row[f"{unit}_time(us)"])
                assert near(row[f"{unit}_{pipe}_ratio"], ratio) and ratio <= 1, (pipe, row)
        end = max((float(row[f"{unit}_time(us)"]) for row in own), default=0)
        assert not own or any(
            all(near(row[f"{unit}_{p}_time(us)"], kernel["pipes_us"][pipes[p]]) for p in pipes)
            for row in own
            if near(row[f"{unit}_time(us)"], end)
        ), (unit, kernel["pipes_us"])


def check_memory(rows, kernel):
    moved = kernel["bytes"]
    for path in ("GM_2_L1", "L0C_2_L1", "L0C_2_GM", "GM_2_UB", "UB_2_GM"):
        name = path.replace("_2_", "_to_")
        assert near(1024 * total(rows, f"{name}_datas(KB)"), moved.get(path, 0)), path
        assert all(total([row], f"{name}_bw_usage_rate(%)") <= 100 for row in rows), path
    for way, end in (("read", 0), ("write", 1)):
        column = f"{way}_main_memory_datas(KB)"
        in_all = sum(size for path, size in moved.items() if path.split("_2_")[end] == "GM")
        assert near(1024 * total(rows, column), in_all), way
        for row in rows:
            rate = float(row[column]) / 2**20 / float(row[f"{get_unit(row)}_time(us)"]) * 1e6
            assert near(row[f"{get_unit(row)}_main_mem_{way}_bw(GB/s)"], rate), row


def check_cache(rows, memory, kernel):
    reads = [float(row["read_main_memory_datas(KB)"]) for row in memory]
    rates = [total([row], f"{get_unit(row)}_read_hit_rate(%)") / 100 for row in rows]
    hits = sum(size * rate for size, rate in zip(reads, rates, strict=True))
    assert abs(hits / sum(reads) - kernel["l2_hit_rate"]) < 0.01, (rates, kernel["l2_hit_rate"])
    assert all(row[f"{get_unit(row)}_write_hit_rate(%)"] == "NA" for row in rows)


def check_kernel(folder, kernel):
    (info,), pipes, memory, cache = (read(folder, name) for name in FILES)
    check_basic_info(info, kernel)
    for rows in (pipes, memory, cache):
        check_cores(rows, kernel, int(info["Current Freq"]))
    check_pipes(pipes, kernel)
    check_memory(memory, kernel)
    check_cache(cache, memory, kernel)


def launches(names):
    """A function with a small kernel of each name, each slower than the one before."""
    lines = ["func.func @main(%x: memref<4096xf32>) {"]
    for index, name in enumerate(names, 1):
        escaped = "".join(f"\\{byte:02X}" for byte in name.encode())
        gm, ub = (
            f"memref<{8 * index}xf32{rest}>" for rest in (", strided<[1]>", ", #ascend.mem<ub>")
        )
        lines.append(f"""ascend.launch "{escaped}" {{ ascend.vector %core in 1 {{
            %from = memref.subview %x[0] [{8 * index}] [1] : memref<4096xf32> to {gm}
            %to = ascend.alloc : {ub}
            ascend.copy %from to %to : {gm} to {ub}
        }} }}""")
    return "\n".join([*lines, "return }"])


def list_kernel_folders(folder):
    nested = folder / "device0"
    return sorted(str(path.parent.relative_to(nested)) for path in nested.rglob("Memory.csv"))


def test_headers_and_values():
    for soc, digests in HEADERS.items():
        for name, kind in (("add_double", "vector"), ("matmul_double", "cube")):
            folder, (kernel,) = profile(name, example(name), f"soc={soc}")
            assert kernel["kind"] == kind and not (folder / "device0").exists()
            check_kernel(folder, kernel)
        for name, digest in zip(FILES, digests, strict=True):
            header = (folder / f"{name}.csv").read_bytes().split(b",\n")[0]
            assert hashlib.sha256(header).hexdigest().startswith(digest), (soc, header)


def test_usage_is_against_the_profilers_maximum():
    # Its marks for GM to L1, in its own GB/s.
    for soc, most in (("910B1", 264), ("910B4", 222)):
        folder, _ = profile("usage", example("matmul_double"), f"soc={soc}")
        row = read(folder, "Memory")[0]
        rate = float(row["aic_main_mem_read_bw(GB/s)"])
        assert abs(float(row["GM_to_L1_bw_usage_rate(%)"]) - 100 * rate / most) < 0.05, soc


def test_mixed_kernels():
    for options in ("soc=910B1", "soc=950PR", "soc=950PR direct=false"):
        folder, (kernel,) = profile("mixed", example("quant_matmul"), f"{options} tiling=vendor")
        assert kernel["kind"] == "mixed"
        check_kernel(folder, kernel)


def test_instructions_are_counted():
    folder, _ = profile("counts", example("add_double"))
    counts = {
        (r["aiv_mte2_instructions"], r["aiv_mte3_instructions"]) for r in read(folder, "Memory")
    }
    assert counts == {("16", "8")}


def test_each_kernel_of_a_model_has_a_folder():
    folder, kernels = profile("model", example("mlp"), "tiling=tm:176,tn:128")
    assert list_kernel_folders(folder) == ["matmul_0/0", "matmul_1/0"]
    parts = [folder / "device0" / kernel["name"] / "0" for kernel in kernels]
    for part, kernel in zip(parts, kernels, strict=True):
        check_kernel(part, kernel)
    for name in FILES:
        assert read(folder, name) == [row for part in parts for row in read(part, name)]


def test_only_the_slowest_have_a_folder():
    folder, kernels = profile("many", launches(f"k{index}" for index in range(70)))
    kernels.sort(key=lambda kernel: -kernel["pipeline_us"])
    assert list_kernel_folders(folder) == sorted(f"{k['name']}/0" for k in kernels[:64])
    assert len(read(folder, "OpBasicInfo")) == 70


def test_names_stay_text():
    cells = {name: name for name in ('a,"b"', "a;b", "矩阵", "../up")}
    cells |= {name: "'" + name for name in ("=1+1", "+1", "-1", "@SUM(A1)", '=A1,"b"')}
    controls = ["two\nlines", "\t=1+1", "\r=1+1", "\x1b[2J"]
    folder, _ = profile("names/profile", launches([*cells, *controls]))
    written = [row["Op Name"] for row in read(folder, "OpBasicInfo")]
    assert written[: len(cells)] == list(cells.values()), written
    for cell in written[len(cells) :]:
        assert cell.isprintable() and cell.lstrip()[0] not in "=+-@", written
    assert len(list_kernel_folders(folder)) == len(written)
    assert [path.name for path in folder.parent.iterdir()] == ["profile"]


def test_a_second_run_removes_only_its_own_files():
    folder, _ = profile("again", launches(["a", "a", "b"]))
    assert list_kernel_folders(folder) == ["a/0", "a/1", "b/0"]
    notes = folder / "device0" / "b" / "0" / "notes.txt"
    notes.write_text("mine", "utf-8")
    profile("again", launches(["a", "c"]))
    assert list_kernel_folders(folder) == ["a/0", "c/0"] and notes.exists()


def test_a_file_in_the_folders_place():
    (SCRATCH / "file").touch()
    done = estimate(SCRATCH / "file", example("add_double"))
    assert done.returncode == 1 and f"cannot write {SCRATCH / 'file'}" in done.stderr, done.stderr


for name, test in list(globals().items()):
    if name.startswith("test_"):
        print(name, flush=True)
        test()
