"""The summary and the kernel's cards of report.html, also on odd reports and in odd windows."""

import html
import json
import re

from pages import (
    SCRATCH,
    choose_function,
    edited_mlp,
    example,
    mlp,
    picture,
    profile,
    read_data,
    rows,
    run,
    selected,
    time,
    visit,
    window,
)

# It would leave the script element, start a request, and stand for the template's markers.
HOSTILE = "</script><!--<img src=x onerror=window.hacked=1>&amp;/*SCRIPT*//*STYLE*//*DATA*/"


def size(text):
    number, unit = text.split()
    return float(number) * 1024 ** ["B", "KiB", "MiB", "GiB"].index(unit)


def near(shown, value):
    return abs(shown - value) <= 0.006 * value


def table(browser, card):
    """The cells of each row, by the first."""
    rows = browser.each(f"{card} tr:has(td)", "[...e.cells].map(cell => cell.innerText)")
    return {row[0]: row[2:] for row in rows}


def check_kernel(browser, kernel, chip):
    assert browser.text("#kernel h2") == kernel["name"]
    assert kernel["name"] in browser.text("#rows [aria-selected=true]")
    assert browser.text("#operands") == f"{kernel['shapes']} in {kernel['types']}"
    assert kernel["location"] in browser.text("#kernel")
    shown = browser.each("#kernel dd")[:4]
    times = [time(kernel[key]) for key in ("pipeline_us", "roofline_us", "launch_us")]
    assert shown == [*times, kernel["bound"]], shown

    advice = browser.each("#advice li")
    for text, piece in zip(advice, kernel["advice"], strict=True):
        assert piece["text"][1:] in text and ("Saves" in text) == (piece.get("gain_us", 0) > 0), (
            text
        )

    pipes = {name.split()[0]: row[1] for name, row in table(browser, "#pipes").items()}
    assert pipes == {pipe: time(us) for pipe, us in kernel["pipes_us"].items() if us}, pipes

    paths = table(browser, "#paths")
    for path, moved in kernel["bytes"].items():
        share, traffic, *_ = paths[path.replace("_2_", " → ")]
        rate = moved / 1000 / (kernel["pipeline_us"] - kernel["launch_us"])
        peak = chip["path_gb_per_s"][path] * max(kernel["cores"].values())
        assert near(size(traffic), moved), (path, traffic)
        assert abs(float(share.strip("<%")) - 100 * rate / peak) <= 0.51, (path, share)

    buffers = table(browser, "#buffers")
    assert buffers and buffers.keys() == kernel["buffer_bytes"].keys()
    for name, (_, used, capacity) in buffers.items():
        assert near(size(used), kernel["buffer_bytes"][name])
        assert near(size(capacity), chip["buffer_bytes"][name])

    tiling = {f"{key}:{value}" for key, value in kernel["tiling"].items()}
    assert tiling <= set(browser.each("#tiling code"))
    assert abs(window(browser)[1] - kernel["pipeline_us"]) < 0.1


def test_sections_and_selection(browser):
    page, report = mlp()
    data = read_data(page)
    assert data["report"] == report
    function = report["functions"][0]
    slow, fast = sorted(function["kernels"], key=lambda kernel: -kernel["pipeline_us"])
    with visit(browser, page):
        assert browser.text("h1") == "@mlp on 910B1"
        total, _, roofline, memory, launches = browser.each("#summary dd:not(.note)")
        assert (total, roofline) == (time(function["pipeline_us"]), time(function["roofline_us"]))
        assert near(size(memory), function["peak_memory_bytes"]) and launches == "2"
        assert not browser.each("#picker, .warning, #streams")
        assert rows(browser, "name", "time") == [
            [kernel["name"], time(kernel["pipeline_us"])] for kernel in (slow, fast)
        ]
        labels = [text.split()[0] for text in browser.each("#plot .label", "e.textContent")]
        assert labels == ["L2", "Memory", "Cube"], labels
        roof = browser.each("#plot g .roof", "e.y1.baseVal.value")[0]
        assert [y > roof for y in browser.each("#plot .point", "e.cy.baseVal.value")] == [True] * 2

        check_kernel(browser, slow, data["chip"])
        before = picture(browser)
        browser.click("#row-2")
        check_kernel(browser, fast, data["chip"])
        assert picture(browser) != before
        browser.press("ArrowUp")
        assert browser.text("#kernel h2") == slow["name"]


def figure(browser, label):
    """The lines of a figure of the summary, after its label."""
    [lines] = [
        text.split("\n")
        for text in browser.each("#summary .figures > div")
        if text.startswith(label)
    ]
    return lines[1:]


def test_question(browser):
    page, report = profile("asked", example("mlp"), "soc=910B4 tiling=vendor fuse=false exact=true")
    with visit(browser, page):
        assert browser.text("h1") == "@mlp on 910B4"
        assert f"ascend-mlir {report['version']}" in browser.text("#question")
        options = set(browser.each("#question code"))
        assert options == {f"{key}:{value}" for key, value in report["options"].items()}
        assert {"tiling:vendor", "fuse:false", "exact:true"} <= options


def test_trust(browser):
    page = SCRATCH / "trust.html"
    for error, unchecked, value, remark in [
        (0.13, 0, "13%", None),
        (0.2, 0.25, "20%", "25%"),
        (None, 1, "Unknown", "100%"),
    ]:
        with edited_mlp(page) as (_, function):
            function.update(typical_error=error, unvalidated_share=unchecked)
        with visit(browser, page):
            shown, *remarks = figure(browser, "Typical error")
            assert shown == value, shown
            shares = [line.split()[0] for line in remarks if "never checked" in line]
            assert shares == ([remark] if remark else []), remarks
            assert bool(browser.each(".caution")) == (unchecked == 1)


def test_too_large_for_memory(browser):
    page, _ = profile(
        "huge",
        """!x = tensor<16x262144xf16>
        !w = tensor<262144x163840xf16>
        !y = tensor<16x163840xf16>
        func.func @main(%x: !x, %w: !w {ascend.weight}) -> !y {
          %zero = arith.constant dense<0.0> : !y
          %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zero : !y) -> !y
          return %y : !y
        }""",
    )
    memory = read_data(page)["report"]["functions"][0]["memory"]
    with visit(browser, page):
        warning = browser.text(".warning")
        assert "does not fit" in warning and "80 GiB of 64 GiB" in warning, warning
        parts = dict(line.split(" of ")[::-1] for line in figure(browser, "Peak memory")[2:])
        assert parts["weights"] == "80 GiB" and len(parts) == len(memory) == 3, parts
        assert all(near(size(text), memory[f"{part}_bytes"]) for part, text in parts.items())


def test_names_stay_text(browser):
    source = example("add_single")
    source = source.replace('launch "add"', f'launch "{HOSTILE}"')
    source = source.replace("@add", f'@"{HOSTILE}"')
    source = re.sub(r"(?m)^( *ascend\.(copy|vadd) .*)$", rf'\1 loc("{HOSTILE}":1:2)', source)
    source += f'func.func @other() {{ "custom.{HOSTILE}"() : () -> () loc("{HOSTILE}")\n return }}'
    page, _ = profile("hostile", source)
    with visit(browser, page):
        assert browser.text("#kernel h2") == HOSTILE
        for place in ("h1", "#rows", "#function"):
            assert HOSTILE in browser.text(place), place
        box = browser.locate("#lanes")
        browser.mouse("Moved", box["x"] + 0.75 * box["width"], box["y"] + 32)
        assert HOSTILE in browser.text("#tooltip")
        read = []
        for _ in range(6):
            browser.press("n")
            read.append(browser.text("#event"))
        assert any(HOSTILE in text for text in read), read
        browser.mouse("Moved", *browser.centre("#plot .ring"))
        assert HOSTILE in browser.text("#tooltip")

        # The other function has no kernel, and an op that is not modelled.
        choose_function(browser, "other")
        assert browser.text("h1") == "@other on 910B1"
        assert "partial" in browser.text("#unmodelled") and HOSTILE in browser.text("#unmodelled")
        assert "no kernel" in browser.text("#summary") and not browser.each("#kernels, #timeline")
        assert browser.evaluate("[document.images.length, typeof hacked]") == [0, "undefined"]


def test_no_function(browser):
    with visit(browser, profile("empty", "module {}")[0]):
        assert browser.text("#summary") == "No function was estimated."


def test_zeros_and_no_timeline(browser):
    page = SCRATCH / "zeros.html"
    with edited_mlp(page) as (data, function):
        data["report"] = json.loads(
            json.dumps(data["report"]), parse_float=lambda _: 0, parse_int=lambda _: 0
        )
        data["timelines"] = []
        for zeroed, group in zip(
            data["report"]["functions"][0]["groups"], function["groups"], strict=True
        ):
            zeroed["kernels"] = group["kernels"]
    with visit(browser, page):
        assert browser.each("#summary dd")[0] == time(0)
        assert "Not plotted: 2 kernels" in browser.text("#roofline")
        assert browser.text("#timeline-notes") and not browser.each("#canvas")


def test_collectives(browser):
    page, report = profile(
        "collectives",
        """!t = tensor<512x512xf16>
        func.func @main(%a: !t, %b: !t) -> (!t, !t) {
          %sum = ascend.all_reduce add %a ranks 8 : !t -> !t
          %other = math.tanh %b : !t
          return %sum, %other : !t, !t
        }""",
    )
    function = report["functions"][0]
    exposed, hidden = (time(function[f"{key}_communication_us"]) for key in ("exposed", "hidden"))
    with visit(browser, page):
        assert browser.each("#summary dd:not(.note)")[-2:] == [exposed, hidden]
        assert browser.each("#streams svg", "e.children.length") == [1, 1]
        browser.click("#streams svg:first-of-type rect")
        assert "math.tanh" in browser.text("#kernel") and browser.each("#timeline")
        browser.click("#streams svg:last-of-type rect")
        assert {exposed, "all_reduce", "8", "512 KiB"} <= set(browser.each("#kernel dd"))
        assert not browser.each("#timeline")
        assert function["hidden_communication_us"] > 0
        for [share], group in zip(rows(browser, "share"), function["groups"], strict=True):
            assert abs(float(share.strip("%\n")) - 100 * group["share"]) <= 0.51, share

        # A kernel that the filter hides can still be picked from its stream.
        browser.enter("#filter", "all_reduce")
        browser.click("#streams svg:first-of-type rect")
        assert "math.tanh" in browser.text("#kernel") and browser.each("#filter", "e.value") == [""]


def test_large(browser):
    """5,000 kernels, and 100,000 events on 72 cores."""
    page = SCRATCH / "large.html"
    with edited_mlp(page) as (data, function):
        first = function["kernels"][0]
        function["kernels"] = [
            first | {"name": f"k{i}", "pipeline_us": 900 - i / 10} for i in range(5000)
        ]
        function["groups"] = [function["groups"][0] | {"kernels": [i]} for i in range(5000)]
        lanes = [[f"core{i}.veccore0", pipe] for i in range(72) for pipe in ("MTE2", "VEC")]
        data["timelines"] = [
            {
                "function": 0,
                "kernel": 0,
                "lanes": lanes,
                "instructions": [{"name": "step", "kind": "work", "location": "f.mlir:1:1"}],
                "events": [[i % 144, 0, 8 * i, 8 * i + 600, 32, -1, 0] for i in range(100_000)],
                "gaps": [[810_000, 900_000]],
                "notes": ["The end is left out"],
            }
        ]
    with visit(browser, page):
        assert browser.text("#timeline-notes") == "The end is left out" and browser.each("#gap-key")
        before = picture(browser)
        browser.each("#lanes", "e.scrollTop = 1e6")
        browser.settle()
        assert picture(browser) != before
        assert len(browser.each("#rows .row")) < 100
        browser.click("#row-2")
        browser.press("End")
        assert selected(browser) == "k4999" and "k4999" in browser.text("#row-5000")
        browser.enter("#filter", "k1234")
        assert rows(browser, "number", "name") == [["1235", "k1234"]]


def test_narrow_and_dark(browser):
    with visit(browser, mlp()[0], width=360, dark=True):
        background = browser.each("body", "getComputedStyle(e).backgroundColor")[0]
        assert max(map(int, re.findall(r"\d+", background))) < 64
        assert browser.each(".card", "e.scrollWidth <= e.clientWidth") == [True] * 8
        assert (
            browser.each("#rows :is(.kernel, .time)", "e.scrollWidth <= e.clientWidth")
            == [True] * 4
        )


def test_sandboxed_frame(browser):
    """A notebook's frame has no origin, so storage and history throw."""
    probe = """<script>onload = () => requestAnimationFrame(() => requestAnimationFrame(() => {
        byId("row-2").click()
        parent.postMessage(document.querySelector("main").innerText, "*")}))</script>"""
    page = SCRATCH / "notebook.html"
    page.write_text(
        '<meta charset="utf-8"><script>text = new Promise(r => onmessage = m => r(m.data))</script>'
        '<iframe sandbox="allow-scripts" width="900" height="600" '
        f'srcdoc="{html.escape(mlp()[0].read_text("utf-8") + probe)}"></iframe>',
        "utf-8",
    )
    browser.open(page)
    text = browser.evaluate("text")
    assert time(mlp()[1]["functions"][0]["pipeline_us"]) in text and "µs to" in text
    fast = min(mlp()[1]["functions"][0]["kernels"], key=lambda kernel: kernel["pipeline_us"])
    assert f"{fast['name']}\n{fast['location']}" in text
    assert not browser.errors, browser.errors


run(globals())
