"""Makes and opens pages for the tests page*.py, which take SCRATCH_FOLDER EXAMPLES_FOLDER."""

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


def profile(name, source, options=""):
    """The page of a module, and its JSON report."""
    folder = SCRATCH / name
    command = [
        "ascend-opt",
        "-allow-unregistered-dialect",
        f"-estimate-latency=profile-dir={folder} {options}",
    ]
    subprocess.run(command, input=source, text=True, check=True, stdout=subprocess.DEVNULL)
    return folder / "report.html", json.loads((folder / "report.json").read_text("utf-8"))


def example(name):
    return (EXAMPLES / f"{name}.mlir").read_text("utf-8")


@cache
def mlp():
    return profile("mlp", example("mlp"))


@cache
def layers():
    return profile("layers", (Path(__file__).parent / "layers.mlir").read_text("utf-8"))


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
    assert set(browser.requests) == {page.resolve().as_uri()}, browser.requests
    markup = browser.evaluate("document.querySelector('main').outerHTML")
    assert not re.findall(r".{0,40}(?:NaN|Infinity|undefined|\[object).{0,40}", markup)
    assert browser.evaluate("(e => e.scrollWidth <= e.clientWidth)(document.documentElement)")


def time(us):
    return f"{us:.2f} µs"


def window(browser):
    """The timeline's start and span in us."""
    start, end = map(float, re.findall(r"[\d.]+", browser.text("#range")))
    return start, end - start


def picture(browser):
    return browser.evaluate("document.getElementById('canvas').toDataURL()")


def rows(browser, *columns):
    """The text of some columns of each row of the ranking."""
    cells = f"{list(columns)}.map(name => e.querySelector('.' + name).innerText)"
    return browser.each("#rows .row", cells)


def selected(browser):
    return browser.text("#kernel h2")


def choose_function(browser, name):
    value = f"[...e.options].find(option => option.text.startsWith('@{name} ')).value"
    browser.each("#function", f"(e.value = {value}, e.dispatchEvent(new Event('change')))")


def run(names):
    with Browser() as browser:
        for name, test in list(names.items()):
            if name.startswith("test_"):
                print(name, flush=True)
                test(browser)
