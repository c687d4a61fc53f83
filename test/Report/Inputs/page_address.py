"""The function, kernel and filter of report.html survive a reload, sharing and going back."""

from pages import choose_function, layers, run, selected, visit


def state(browser):
    """What the page shows. Its controls must agree."""
    function = browser.text("h1").split()[0]
    assert browser.each("#function", "e.selectedOptions[0].text.split(' ')[0]") == [function]
    [row] = browser.each("[aria-selected=true] .name")
    assert selected(browser).startswith(row)
    [words] = browser.each("#filter", "e.value")
    return function, words, browser.text("#kernel"), browser.text("#ranking-note")


def wander(browser):
    """The state after each of some steps."""
    yield state(browser)
    # The loop's first launch and its others are two kernels of one name.
    browser.click("#row-1 .opener")
    browser.click("#row-3")
    yield state(browser)
    browser.enter("#filter", "conv f16")
    yield state(browser)
    browser.click("#row-1 .opener")
    browser.click("#row-4")
    yield state(browser)
    choose_function(browser, "tail")
    yield state(browser)
    browser.click("#row-2")
    yield state(browser)


def test_back_forward_and_sharing(browser):
    page, _ = layers()
    with visit(browser, page):
        steps = [(shown, browser.evaluate("location.hash")) for shown in wander(browser)]
        assert len({shown for shown, _ in steps}) == len(steps)
        for shown, _ in reversed(steps[:-1]):
            browser.travel(-1)
            assert state(browser) == shown
        for shown, _ in steps[1:]:
            browser.travel(1)
            assert state(browser) == shown
    for shown, fragment in steps[1::2]:
        with visit(browser, page, fragment=fragment):
            assert state(browser) == shown, fragment


def test_reload_and_return(browser):
    with visit(browser, layers()[0]):
        choose_function(browser, "tail")
        browser.enter("#filter", "exp")
        shown = state(browser)
        assert shown[:2] == ("@tail", "exp") and "math.exp" in shown[2]
        browser.load("Page.reload")
        assert state(browser) == shown
        # A browser puts back the values of controls when it returns from another page.
        browser.load("Page.navigate", url="about:blank")
        previous = browser.call("Page.getNavigationHistory")["entries"][-2]
        browser.load("Page.navigateToHistoryEntry", entryId=previous["id"])
        assert state(browser) == shown


def test_stale_address(browser):
    page, _ = layers()
    with visit(browser, page):
        first = state(browser)
        for fragment in ("#function=gone&kernel=gone", "#function=net&kernel=%E0%", "#__proto__"):
            browser.evaluate(f"location.hash = '{fragment}'")
            browser.settle()
            assert state(browser) == first, fragment
    with visit(browser, page, fragment="#filter=pool"):
        assert "pooling" in state(browser)[2]


run(globals())
