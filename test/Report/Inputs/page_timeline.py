"""The timeline of report.html: its buttons, wheel, keys and critical path."""

import re
from functools import cache
from itertools import pairwise

from browser import CTRL, SHIFT
from pages import SCRATCH, edited_mlp, example, picture, profile, run, visit, window


@cache
def page_of(name):
    return profile(name, example(name))[0]


def on_path(browser, share):
    """A place on the critical path's row, at a share of the time in view."""
    browser.locate("#lanes")
    box = browser.locate("#canvas")
    return box["x"] + 96 + share * (box["width"] - 104), box["y"] + 32


def moments(text):
    return tuple(map(float, re.search(r"from ([\d.]+) µs to ([\d.]+) µs", text).groups()))


def read_path(browser):
    """Each step of the critical path, as the N key reads it out."""
    browser.locate("#lanes")
    steps = []
    while len(steps) < 2 or steps[-1] != steps[-2]:
        browser.call("Input.dispatchKeyEvent", type="keyDown", key="n")
        steps.append(browser.text("#event"))
    return steps[:-1]


def test_buttons_and_pointer(browser):
    with visit(browser, page_of("add_single")):
        _, whole = window(browser)
        before = picture(browser)
        browser.click("#zoom-in")
        assert abs(window(browser)[1] - whole / 2) < 0.1 and picture(browser) != before
        browser.click("#zoom-out")
        assert window(browser) == (0, whole) and picture(browser) == before
        browser.click("#dim")
        assert picture(browser) != before

        x, y = on_path(browser, 0.75)
        browser.mouse("Moved", x, y)
        tip = browser.text("#tooltip")
        assert re.search(r"on the critical path\n.* from .* to .*:\d+:\d+$", tip, re.S), tip
        browser.click("#zoom-in")
        start, _ = window(browser)
        browser.drag(x, y, -100)
        assert window(browser)[0] > start


def test_wheel(browser):
    with visit(browser, page_of("mixed_bias")):
        whole = window(browser)
        x, y = on_path(browser, 0.75)
        # The lanes could scroll too, but the page comes first.
        assert browser.each("#lanes", "e.scrollHeight > e.clientHeight") == [True]
        lanes = browser.each("#lanes", "e.scrollTop")
        for by in (-40, 40):
            top = browser.evaluate("scrollY")
            browser.mouse("Wheel", x, y + 100, deltaX=0, deltaY=by)
            browser.wait_until(f"scrollY == {top + by}")
            assert window(browser) == whole and browser.each("#lanes", "e.scrollTop") == lanes

        top = browser.evaluate("scrollY")
        browser.mouse("Wheel", x, y, deltaX=0, deltaY=-400, modifiers=CTRL)
        start, span = window(browser)
        assert span < whole[1] / 2 < start
        browser.mouse("Wheel", x, y, deltaX=0, deltaY=-100, modifiers=SHIFT)
        assert window(browser)[0] < start and browser.evaluate("scrollY") == top


def test_keys_need_no_click(browser):
    with visit(browser, page_of("add_single"), height=500):
        _, whole = window(browser)
        browser.press("+")  # The timeline is out of sight.
        assert window(browser) == (0, whole)
        browser.locate("#lanes")
        browser.press("+", modifiers=CTRL)
        assert window(browser) == (0, whole)
        browser.press("+", "+", "-")
        start, span = window(browser)
        assert abs(span - whole / 2) < 0.1
        browser.press("ArrowLeft")
        assert window(browser)[0] < start

        # They work after a kernel was picked, but not while the filter is being typed.
        browser.click("#row-1")
        browser.locate("#lanes")
        browser.press("ArrowRight", "ArrowRight")
        assert window(browser)[0] > start
        browser.press("0")
        assert window(browser) == (0, whole)
        browser.each("#filter", "e.focus({preventScroll: true})")
        browser.press("+")
        assert window(browser) == (0, whole)


def test_read_by_keyboard(browser):
    with visit(browser, page_of("add_single")):
        browser.locate("#lanes")
        before = picture(browser)
        browser.press("n")
        first = browser.text("#event")
        assert "on the critical path" in first and picture(browser) != before
        browser.press("n")
        assert moments(browser.text("#event")) > moments(first)
        browser.press("p")
        assert browser.text("#event") == first

        pipes = []
        for _ in range(4):
            browser.press("ArrowDown")
            pipes.append(re.search(r"veccore\d (\w+)", browser.text("#event"))[1])
        assert pipes == ["SCALAR", "MTE2", "VEC", "MTE3"], pipes

        # The view follows the event.
        browser.press(*"+++++nnn")
        start, span = window(browser)
        begin, end = moments(browser.text("#event"))
        assert begin < start + span and start < end
        browser.press("Escape")
        assert not browser.text("#event")


def test_handover(browser):
    with visit(browser, page_of("mixed_bias")):
        steps = read_path(browser)
        for before, after in pairwise(steps):
            assert moments(after)[0] - moments(before)[1] < 0.0015, (before, after)
        [handover] = [step for step in steps if step.startswith("handover")]
        assert re.match(r"handover to core\d+\.veccore\d.*Released by core\d+\.cubecore0", handover)
        assert browser.text("#handover-key").startswith("1 handover between cores")

        middle = sum(moments(handover)) / 2
        browser.press("Escape")
        x, y = on_path(browser, middle / window(browser)[1])
        browser.mouse("Moved", x, y)
        assert browser.text("#tooltip").startswith("handover to")
        # With room, it is labelled on the canvas.
        browser.evaluate("""labels = [], fillText = CanvasRenderingContext2D.prototype.fillText,
            CanvasRenderingContext2D.prototype.fillText = function(...all) {
              labels.push(all[0]), fillText.apply(this, all) }""")
        browser.mouse("Wheel", x, y, deltaX=0, deltaY=-1000, modifiers=CTRL)
        browser.wait_until("labels.some(label => label.startsWith('handover to'))")


def test_path_through_hidden_cores(browser):
    page = SCRATCH / "hidden.html"
    with edited_mlp(page) as (data, function):
        for kernel in function["kernels"]:
            kernel["launch_us"] = 1
        for timeline in data["timelines"]:
            timeline.update(
                lanes=[["core0.veccore0", "VEC"]],
                instructions=[{"name": "step", "kind": "work", "location": "f.mlir:1:1"}],
                events=[[0, 0, start, start + 1000, 0, -1, 1] for start in (1000, 4000, 9000)],
                gaps=[[5000, 9000]],
            )
    with visit(browser, page):
        steps = [(step.split(" · ")[0], moments(step)) for step in read_path(browser)]
        assert steps == [
            ("step", (1, 2)),
            ("events that are not shown", (2, 4)),
            ("step", (4, 5)),
            ("step", (9, 10)),
        ], steps
        assert not browser.each("#handover-key")


run(globals())
