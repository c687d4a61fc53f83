"""Scores ascend-model against timings from boards, and rewrites the tables and plot of a page."""

import argparse
import io
import itertools
import json
import re
import statistics
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import compare
import fit_links
import whole_models
from ascend_mlir import AscendError
from ascend_mlir._files import write_whole
from ascend_mlir.calibration.measurements import Measurement, read_measurements
from ascend_mlir.calibration.model import CalibrationError, Json, Model

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/accuracy.md"
ERRORS = ROOT / "lib/Passes/Estimate/MeasuredErrors.inc"
COLLECTIVES_CHIP, COLLECTIVES_TOPOLOGY = "910_9382", "a3"
HELPING_KINDS = ("elementwise", "reduction", "softmax", "transpose")
HELD_OUT_SOURCE = "llm-training-b1"
FAMILIES = (
    "matmul-grid",
    "matmul",
    "matmul-stress",
    "quant-matmul",
    "weight-quant",
    "grouped-matmul",
    "tilings",
    "attention",
    "attention-prefill",
    "attention-decode",
    "attention-mla",
    "tuned-attention",
    "conv",
    "depthwise",
    "vector",
    "reduce",
    "select",
    "layout",
)
# msOpModeling has two chips. A 910B2 is a 910B1 with a clock that is 3% lower.
THEIR_CHIPS = {"910B1": "910B1", "910B2": "910B1", "910B4": "910B4"}
# It has no operator for the others, or cannot be told their masks and groups.
THEIR_FAMILIES = (
    "matmul-grid",
    "matmul",
    "quant-matmul",
    "attention",
    "vector",
    "reduce",
    "tilings",
)
SPREAD = ["Measurements", "Median", "Mean", "P90", "Over 2 times off"]
PLOT_COLUMNS = 4


@dataclass(frozen=True)
class Scored:
    """A row with its estimates. A request that failed has 0 us, which is an error of 100%."""

    row: Measurement
    us: float
    roofline_us: float
    pipes_us: dict[str, float]
    # Of the vendor's kernels; there are none at a stated tiling.
    kinds: Sequence[str]

    @property
    def is_held_out(self) -> bool:
        return self.row.is_held_out([HELD_OUT_SOURCE])

    @property
    def error(self) -> float:
        return self.error_of(self.us)

    def error_of(self, us: float) -> float:
        return abs(us / self.row.measured_us - 1)

    def has_right_pipe(self) -> bool:
        busiest = max(self.pipes_us, key=self.pipes_us.__getitem__, default="")
        return self.row.pipes_us.get(busiest, 0) >= 0.85 * max(self.row.pipes_us.values())


def score(model: Model, data: Path) -> list[Scored]:
    rows = [
        row for family in FAMILIES for row in read_measurements(data / f"{family}.jsonl", model)
    ]
    results, bounds = (
        model.answer([row.to_request(row.soc, mode) for row in rows]) for mode in ("eng", "theo")
    )
    return [
        Scored(
            row,
            it.get("latency", 0),
            bound.get("latency", 0),
            it.get("component_latency", {}),
            it.get("vendor_kinds", []),
        )
        for row, it, bound in zip(rows, results, bounds, strict=True)
    ]


def to_their_request(row: Measurement) -> Json:
    """Without our own keys, so a transposed matrix is given in its logical shape."""
    extra = row.request.get("extra_param", {})
    shapes = list(row.request["input_shapes"])
    for index, key in enumerate(["transpose_a", "transpose_b"]):
        if extra.get(key):
            *batch, rows, columns = shapes[index]
            shapes[index] = [*batch, columns, rows]
    kept = {key: value for key, value in extra.items() if key == "tuning_candidates"}
    return {**row.request, "backend_type": "eng", "input_shapes": shapes, "extra_param": kept}


def ask_theirs(
    rows: Sequence[Measurement], program: str | None, cache: Path | None
) -> dict[Measurement, float]:
    """msOpModeling's latency for the rows that it can run."""
    keys = {
        row: json.dumps([THEIR_CHIPS[row.soc], to_their_request(row)], sort_keys=True)
        for row in rows
        if row.soc in THEIR_CHIPS
    }
    try:
        known: Json = json.loads(cache.read_bytes()) if cache and cache.exists() else {}
    except (OSError, ValueError) as error:
        raise CalibrationError(f"cannot read {cache}: {error}; delete it to ask again") from error
    for soc in sorted(set(THEIR_CHIPS.values())):
        new = [row for row in keys if THEIR_CHIPS[row.soc] == soc and keys[row] not in known]
        if not new:
            continue
        if not program:
            raise CalibrationError(f"{cache} lacks some answers; name the program with --theirs")
        with tempfile.TemporaryDirectory() as folder:
            requests = Path(folder, "in.json")
            requests.write_text(json.dumps([to_their_request(row) for row in new]))
            results = compare.run([program], requests, soc)
        known |= {keys[row]: it.get("latency") for row, it in zip(new, results, strict=True)}
        if cache:
            write_whole(cache, json.dumps(known))
    return {row: known[key] for row, key in keys.items() if known[key]}


def group(scores: Iterable[Scored], key: Callable[[Measurement], str]) -> dict[str, list[Scored]]:
    groups: dict[str, list[Scored]] = {}
    for it in scores:
        groups.setdefault(key(it.row), []).append(it)
    return groups


def by_family(scores: Iterable[Scored]) -> dict[str, list[Scored]]:
    return group(scores, lambda row: row.family)


def with_total(scores: Sequence[Scored]) -> dict[str, list[Scored]]:
    return by_family(scores) | ({"**all**": list(scores)} if scores else {})


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    rule = "|" + "---|" * text_columns + "--:|" * (len(header) - text_columns)
    first, *rest = (
        "|" + "".join(f" {cell} |" if cell != "" else " |" for cell in row)
        for row in [header, *rows]
    )
    return "\n".join([first, rule, *rest])


def median(errors: Iterable[float]) -> str:
    return f"{statistics.median(errors):.1%}"


def spread(scores: Sequence[Scored]) -> list[str]:
    """The cells under `SPREAD`."""
    errors = sorted(it.error for it in scores)
    p90 = errors[len(errors) * 9 // 10]
    wild = sum(not 0.5 <= it.us / it.row.measured_us <= 2 for it in scores)
    mean = statistics.mean(errors)
    return [str(len(errors)), median(errors), f"{mean:.1%}", f"{p90:.1%}", str(wild)]


def held_out_table(scores: Sequence[Scored]) -> str:
    rows = (
        [name, *spread(some), median(it.error_of(it.roofline_us) for it in some)]
        for name, some in with_total(scores).items()
    )
    return table(["Family", *SPREAD, "Roofline's median"], rows)


def family_table(scores: Sequence[Scored]) -> str:
    rows = ([name, *spread(some)] for name, some in by_family(scores).items())
    return table(["Family", *SPREAD], rows)


def chip_table(scores: Sequence[Scored]) -> str:
    def cell(members: Sequence[Scored], soc: str) -> str:
        errors = [it.error for it in members if it.row.soc == soc]
        return f"{median(errors)} ({len(errors)})" if errors else ""

    chips = sorted({it.row.soc for it in scores})
    rows = (
        [family, *(cell(members, soc) for soc in chips)]
        for family, members in by_family(scores).items()
    )
    return table(["Family", *chips], rows)


def their_table(scores: Sequence[Scored], theirs: dict[Measurement, float]) -> str:
    def line(family: str, soc: str, some: Sequence[Scored]) -> list[str]:
        other = median(it.error_of(theirs[it.row]) for it in some)
        return [family, soc, str(len(some)), median(it.error for it in some), other]

    ran = [it for it in scores if it.row in theirs]
    rows = [
        line(family, soc, some)
        for family, members in by_family(ran).items()
        for soc, some in sorted(group(members, lambda row: row.soc).items())
    ]
    rows += [line("**all**", "all", ran)] if ran else []
    header = ["Family", "Chip", "Measurements", "Our median", "Its median"]
    return table(header, rows, text_columns=2)


def check_table(scores: Sequence[Scored]) -> str:
    def judge(some: Sequence[Scored]) -> list[list[bool]]:
        return [
            [0 < it.roofline_us <= it.row.measured_us for it in some],
            [it.has_right_pipe() for it in some if it.row.pipes_us],
            [
                0 < fast.us < slow.us
                for fast, slow in itertools.permutations([it for it in some if it.row.group], 2)
                if fast.row.group == slow.row.group
                and 1.1 * fast.row.measured_us <= slow.row.measured_us
            ],
        ]

    def share(passes: Sequence[bool]) -> str:
        return f"{sum(passes)} of {len(passes)}" if passes else "none"

    checks = [
        "The Roofline is at or below the measured time",
        "The busiest predicted pipe is the measured one, or measures within 15% of it",
        "Two tilings that measure 10% or more apart are predicted in that order",
    ]
    held_out = judge([it for it in scores if it.is_held_out])
    rows = (
        [name, share(every), share(held)]
        for name, every, held in zip(checks, judge(scores), held_out, strict=True)
    )
    return table(["Check", "All", "Held out"], rows)


def source_table(scores: Sequence[Scored]) -> str:
    rows = []
    for source, some in sorted(group(scores, lambda row: row.source).items()):
        chips = ", ".join(sorted({it.row.soc for it in some}))
        rows.append([source, chips, len(some), median(it.error for it in some)])
    return table(["Source", "Chips", "Measurements", "Median error"], rows, text_columns=2)


def score_collectives(model: Model, path: Path) -> dict[str, list[float]]:
    """The errors of the held-out rows, by the kind that reports know them as."""
    rows = [it for it in fit_links.read_measurements(path) if it.is_held_out]
    results = fit_links.Estimator(model, COLLECTIVES_CHIP).answer(rows, COLLECTIVES_TOPOLOGY)
    errors: dict[str, list[float]] = {}
    for it, result in zip(rows, results, strict=True):
        error = abs(result["latency"] / it.row.measured_us - 1)
        errors.setdefault(f"{COLLECTIVES_TOPOLOGY} {it.row.family}", []).append(error)
    return errors


def write_errors(scores: Sequence[Scored], collectives: dict[str, list[float]]) -> str:
    """The C++ from which reports take their typical errors."""
    errors = dict(collectives)
    for it in scores:
        # A row of several kernels speaks only for the main ones.
        main = [kind for kind in it.kinds if len(it.kinds) == 1 or kind not in HELPING_KINDS]
        for kind in ["tile_program"] if it.row.family == "tilings" else main:
            errors.setdefault(kind, []).append(it.error)
    chips = "".join(f'    "{soc}",\n' for soc in sorted({it.row.soc for it in scores}))
    medians = "".join(
        f'    {{"{kind}", {statistics.median(some):.3f}}},\n'
        for kind, some in sorted(errors.items())
    )
    return (
        "// Written by `./dev accuracy`; docs/accuracy.md has the method.\n\n"
        f"static constexpr StringLiteral kMeasuredChips[] = {{\n{chips}}};\n\n"
        f"static constexpr std::pair<StringLiteral, double> kMeasuredErrors[] = {{\n{medians}}};\n"
    )


def plot(scores: Sequence[Scored]) -> str:
    """An SVG that is the same for the same scores."""
    # Only `./dev accuracy` installs it, so mypy may or may not find it.
    import matplotlib.figure  # type: ignore[import-not-found,unused-ignore]

    matplotlib.rcParams.update({"svg.hashsalt": "", "svg.fonttype": "none", "font.size": 9})
    lines = -(-len(FAMILIES) // PLOT_COLUMNS)
    figure = matplotlib.figure.Figure(figsize=(10, 2.5 * lines + 0.3), layout="constrained")
    for index, (family, some) in enumerate(by_family(scores).items()):
        axes = figure.add_subplot(
            lines, PLOT_COLUMNS, index + 1, title=family, xscale="log", yscale="log"
        )
        times = [us for it in some for us in (it.us, it.row.measured_us) if us]
        ends = min(times) / 1.5, max(times) * 1.5
        band = [0.8 * end for end in ends], [1.2 * end for end in ends]
        axes.fill_between(ends, *band, color="#e3e3e3", linewidth=0, label="within 20%")
        axes.plot(ends, ends, color="#555555", linewidth=0.6)
        for held, color, label in [(True, "#0b5cad", "held out"), (False, "#e69f00", "other rows")]:
            points = [it for it in some if it.is_held_out == held and it.us]
            measured, ours = [it.row.measured_us for it in points], [it.us for it in points]
            marker = "o" if held else "+"
            axes.plot(measured, ours, marker, color=color, ms=3.5, label=label, zorder=3 + held)
        axes.set(xlim=ends, ylim=ends, aspect="equal")
        axes.minorticks_off()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.supxlabel("measured, us")
    figure.supylabel("predicted, us")
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return re.sub(r" +\n", "\n", text.getvalue())


def rewrite(page: Path, tables: dict[str, str]) -> None:
    """Replaces what stands between `<!-- NAME -->` and `<!-- end -->`."""
    try:
        text = page.read_text(encoding="utf-8")
    except OSError as error:
        raise CalibrationError(f"cannot read {page}: {error.strerror}") from error
    for name, body in tables.items():
        before, start, rest = text.partition(f"<!-- {name} -->\n")
        _, end, after = rest.partition("<!-- end -->")
        if not end:
            raise CalibrationError(f"{page} lacks the lines <!-- {name} --> and <!-- end -->")
        text = f"{before}{start}\n{body}\n\n{end}{after}"
    write_whole(page, text)


def run(args: argparse.Namespace) -> None:
    scores = score(Model(args.model), args.data)
    held_out = [it for it in scores if it.is_held_out]
    tables = {
        "families": held_out_table(held_out),
        "chips": chip_table(held_out),
        "all": family_table(scores),
        "checks": check_table(scores),
        "sources": source_table(scores),
    }
    if args.theirs or args.cache:
        shared = [it.row for it in held_out if it.row.family in THEIR_FAMILIES]
        theirs = ask_theirs(shared, args.theirs, args.cache)
        tables["msopmodeling"] = their_table(held_out, theirs)
    else:
        print("The msOpModeling table is left as it is; --theirs renews it.\n")
    if (models := args.data.parent / "llm").is_dir():
        rows = whole_models.score(Path(args.model).with_name("ascend-llm"), models)
        tables["models"] = table(whole_models.HEADER, rows, text_columns=3)
    picture = plot(scores)
    rewrite(args.page, tables)
    write_whole(args.page.with_suffix(".svg"), picture)
    if args.page == PAGE:
        collectives = score_collectives(Model(args.model), args.data / "collectives.csv")
        write_whole(ERRORS, write_errors(scores, collectives))
    print(f"Held out:\n{tables['families']}\n\nAll:\n{tables['all']}\n\n{tables['checks']}")
    if failed := [it for it in scores if not it.us]:
        print(f"\n{len(failed)} requests failed, and count as errors of 100%.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev accuracy", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="the folder whose measured/ holds the rows")
    add("--theirs", metavar="PROGRAM", help="msopmodeling, to compare with")
    add("--cache", type=Path, metavar="FILE", help="keeps msOpModeling's answers for the next run")
    add("--page", type=Path, default=PAGE, help="the plot goes beside it")
    add("--model", default="ascend-model", metavar="PROGRAM", help="where ascend-model is")
    args = parser.parse_args()
    if (args.data / "measured").is_dir():
        args.data /= "measured"
    try:
        run(args)
    except AscendError as error:
        raise SystemExit(f"error: {error}") from None


if __name__ == "__main__":
    main()
