"""Uses report.html in Chromium as a person would: page.py SCRATCH_FOLDER EXAMPLES_FOLDER"""

import html
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from browser import Browser

SCRATCH, EXAMPLES = map(Path, sys.argv[1:])
DATA = re.compile(r'(?<=id="data">).*?(?=</script>)', re.S)
# It would leave the script element, start a request, and stand for the template's markers.
HOSTILE = "</script><!--<img src=x onerror=window.hacked=1>&amp;/*SCRIPT*//*STYLE*//*DATA*/"


def profile(name, source):
    """The page of a module, and its JSON report."""
    folder = SCRATCH / name
    command = [
        "ascend-opt",
        "-allow-unregistered-dialect",
        f"-estimate-latency=profile-dir={folder}",
    ]
    subprocess.run(command, input=source, text=True, check=True, stdout=subprocess.DEVNULL)
    return folder / "report.html", json.loads((folder / "report.json").read_text("utf-8"))


@cache
def mlp():
    return profile("mlp", (EXAMPLES / "mlp.mlir").read_text("utf-8"))


def read_data(page):
    return json.loads(DATA.search(page.read_text("utf-8"))[0])


@contextmanager
def edited_mlp(page):
    """Writes the MLP's page with other data, for cases that are slow or hard to compile."""
    data = read_data(mlp()[0])
    yield data, data["report"]["functions"][0]
    text = json.dumps(data).replace("<", "\\u003c")
    page.write_text(DATA.sub(lambda _: text, mlp()[0].read_text("utf-8"), 1), "utf-8")


@contextmanager
def visit(browser, page, **window):
    """Opens a page, which must end without an error, a request or a number that is none."""
    browser.open(page, **window)
    yield
    assert not browser.errors, browser.errors
    assert browser.requests == [page.resolve().as_uri()], browser.requests
    markup = browser.evaluate("document.querySelector('main').outerHTML")
    assert not re.findall(r".{0,40}(?:NaN|Infinity|undefined|\[object).{0,40}", markup)
    assert browser.evaluate("(e => e.scrollWidth <= e.clientWidth)(document.documentElement)")


def time(us):
    return f"{us:.2f} µs"


def size(text):
    number, unit = text.split()
    return float(number) * 1024 ** ["B", "KiB", "MiB", "GiB"].index(unit)


def near(shown, value):
    return abs(shown - value) <= 0.006 * value


def table(browser, card):
    """The cells of each row, by the first."""
    rows = browser.each(f"{card} tr:has(td)", "[...e.cells].map(cell => cell.innerText)")
    return {row[0]: row[2:] for row in rows}


def window(browser):
    """The timeline's start and span in us."""
    start, end = map(float, re.findall(r"[\d.]+", browser.text("#range")))
    return start, end - start


def picture(browser):
    return browser.evaluate("document.getElementById('canvas').toDataURL()")


def check_kernel(browser, kernel, chip):
    assert browser.text("#kernel h2") == kernel["name"]
    assert kernel["name"] in browser.text("#rows [aria-selected=true]")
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
        total, roofline, memory, launches = browser.each("#summary dd:not(.note)")
        assert (total, roofline) == (time(function["pipeline_us"]), time(function["roofline_us"]))
        assert near(size(memory), function["peak_memory_bytes"]) and launches == "2"
        assert not browser.each("#picker, #unmodelled, #streams")
        rows = browser.each("#rows .row", "[1, 2].map(i => e.children[i].innerText)")
        assert rows == [[kernel["name"], time(kernel["pipeline_us"])] for kernel in (slow, fast)]
        labels = [text.split()[0] for text in browser.each("#plot .label", "e.textContent")]
        assert labels == ["L2", "Memory", "Cube"], labels
        roof = browser.each("#plot g .roof", "e.y1.baseVal.value")[0]
        assert [y > roof for y in browser.each("#plot .point", "e.cy.baseVal.value")] == [True] * 2

        check_kernel(browser, slow, data["chip"])
        before = picture(browser)
        browser.click("#rank-2")
        check_kernel(browser, fast, data["chip"])
        assert picture(browser) != before
        browser.press("ArrowUp")
        assert browser.text("#kernel h2") == slow["name"]
        browser.click("#plot .point:last-of-type")
        assert browser.text("#kernel h2") == fast["name"]


def test_timeline(browser):
    page, _ = profile("add", (EXAMPLES / "add_single.mlir").read_text("utf-8"))
    with visit(browser, page):
        _, whole = window(browser)
        before = picture(browser)
        browser.click("#zoom-in")
        assert abs(window(browser)[1] - whole / 2) < 0.1 and picture(browser) != before
        browser.click("#zoom-out")
        assert window(browser) == (0, whole) and picture(browser) == before
        browser.click("#dim")
        assert picture(browser) != before

        box = browser.locate("#lanes")
        x, y = box["x"] + 0.75 * box["width"], box["y"] + 32  # On the critical path's row.
        browser.mouse("Moved", x, y)
        tip = browser.text("#tooltip")
        assert re.search(r"on the critical path\n.* from .* to .*:\d+:\d+$", tip, re.S), tip

        browser.mouse("Wheel", x, y, deltaX=0, deltaY=-400)
        start, span = window(browser)
        assert span < whole / 2 < start
        browser.drag(x, y, -100)
        dragged, _ = window(browser)
        assert dragged > start
        browser.press("ArrowLeft")
        assert window(browser)[0] < dragged
        browser.press("+")
        assert window(browser)[1] < 0.6 * span
        browser.press("0")
        assert window(browser) == (0, whole)


def test_names_stay_text(browser):
    source = (EXAMPLES / "add_single.mlir").read_text("utf-8")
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
        box = browser.locate("#plot .point")
        browser.mouse("Moved", box["x"] + 5, box["y"] + 5)
        assert HOSTILE in browser.text("#tooltip")

        # The other function has no kernel, and an op that is not modelled.
        browser.each("#function", "(e.value = 1, e.dispatchEvent(new Event('change')))")
        assert browser.text("h1") == "@other on 910B1"
        assert "partial" in browser.text("#unmodelled") and HOSTILE in browser.text("#unmodelled")
        assert "no kernel" in browser.text("#summary") and not browser.each("#kernels, #timeline")
        assert browser.evaluate("[document.images.length, typeof hacked]") == [0, "undefined"]


def test_no_function(browser):
    with visit(browser, profile("empty", "module {}")[0]):
        assert browser.text("#summary") == "No function was estimated."


def test_zeros_and_no_timeline(browser):
    page = SCRATCH / "zeros.html"
    with edited_mlp(page) as (data, _):
        data["report"] = json.loads(
            json.dumps(data["report"]), parse_float=lambda _: 0, parse_int=lambda _: 0
        )
        data["timelines"] = []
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


def test_large(browser):
    """5,000 kernels, and 100,000 events on 72 cores."""
    page = SCRATCH / "large.html"
    with edited_mlp(page) as (data, function):
        first = function["kernels"][0]
        function["kernels"] = [
            first | {"name": f"k{i}", "pipeline_us": 900 - i / 10} for i in range(5000)
        ]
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
        browser.click("#rank-2")
        browser.press("End")
        assert browser.text("#kernel h2") == "k4999" and "k4999" in browser.text("#rank-5000")
        browser.click("#filter")
        browser.call("Input.insertText", text="k1234")
        assert browser.each("#rows .row", "e.id") == ["rank-1235"]


def test_narrow_and_dark(browser):
    with visit(browser, mlp()[0], width=360, dark=True):
        background = browser.each("body", "getComputedStyle(e).backgroundColor")[0]
        assert max(map(int, re.findall(r"\d+", background))) < 64
        assert browser.each(".card", "e.scrollWidth <= e.clientWidth") == [True] * 8


def test_sandboxed_frame(browser):
    """A notebook's frame has no origin, so storage and history throw."""
    probe = """<script>onload = () => requestAnimationFrame(() => requestAnimationFrame(() =>
        parent.postMessage(document.querySelector("main").innerText, "*")))</script>"""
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
    assert not browser.errors, browser.errors


with Browser() as chromium:
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            print(name, flush=True)
            test(chromium)
