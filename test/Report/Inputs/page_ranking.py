"""The groups of report.html, its filter, and the Roofline's points."""

from pages import SCRATCH, edited_mlp, layers, mlp, rows, run, selected, time, visit


def names(browser):
    return [name for [name] in rows(browser, "name")]


def convolutions():
    kernels = layers()[1]["functions"][0]["kernels"]
    found = [kernel for kernel in kernels if kernel["name"].startswith("conv")]
    assert len(found) == 3
    return sorted(found, key=lambda kernel: -kernel["pipeline_us"])


def test_groups(browser):
    page, report = layers()
    groups = report["functions"][0]["groups"]
    with visit(browser, page):
        shown = rows(browser, "count", "time", "shapes", "types", "location")
        assert shown == [
            [
                str(group["count"]),
                time(group["pipeline_us"]),
                group["shapes"],
                group["types"],
                group["location"].removeprefix("src/"),
            ]
            for group in groups
        ], shown
        # The loop's launches, and the three layers.
        assert rows(browser, "name", "count")[:2] == [["matmul", "20"], ["conv", "3"]]
        assert [work for [work] in rows(browser, "work") if work] == ["pooling_nhwc_max"]
        assert browser.text("#ranking-note").startswith(f"26 launches in {len(groups)} groups")


def test_members(browser):
    members = [kernel["name"] for kernel in convolutions()]
    with visit(browser, layers()[0]):
        closed = names(browser)
        browser.click("#row-2 .opener")
        assert names(browser) == closed[:2] + members + closed[2:]
        assert rows(browser, "location")[2:5] == [[kernel["location"]] for kernel in convolutions()]
        browser.click("#row-4")
        assert selected(browser) == browser.text("[aria-selected=true] .name") == members[1]
        assert browser.each("#canvas")

        browser.press("ArrowLeft")
        assert names(browser) == closed and browser.text("[aria-selected=true] .name") == "conv"
        browser.press("ArrowDown")
        assert selected(browser) == closed[2]
        browser.press("ArrowUp", "ArrowRight", "ArrowDown", "ArrowDown")
        assert selected(browser) == members[2]
        browser.press("Enter")
        assert names(browser) == closed


def test_filter(browser):
    page, report = layers()
    kernels = report["functions"][0]["kernels"]
    # What a search of all the text would also find.
    assert any(k["kind"] == "layout" and "conv" in k["ops"][0] for k in kernels)
    [pool] = [k["name"] for k in kernels if k["kind"] == "vector" and "conv" in k["location"]]
    [first] = [k["name"] for k in convolutions() if k["location"] == "layers.1"]
    with visit(browser, page):
        for words, expected, points in [
            ("conv", [["conv", "3"]], 3),
            ("Convolution", [["conv", "3"]], 3),
            ("pool", [[pool, "1"]], 1),
            ("conv layers.1", [[first, "1"]], 1),
            (" bf16  matmul ", [["matmul", "20"]], 2),
            ("256x256", [["matmul", "20"]], 2),
            ("matmul f16", [], 0),
            ("conv pool", [], 0),
            ("(*\\", [], 0),
        ]:
            browser.enter("#filter", words)
            assert rows(browser, "name", "count") == expected, words
            assert len(browser.each("#plot .point")) == points, words
            assert ("No kernel matches" in browser.text("#ranking-note")) == (not expected)
            assert not expected or selected(browser).startswith(expected[0][0]), words


def test_conversion_is_no_convolution(browser):
    page = SCRATCH / "convert.html"
    with edited_mlp(page) as (_, function):
        depthwise, other = function["kernels"]
        depthwise["ops"] = ["linalg.depthwise_conv_2d_nhwc_hwc"]
        other["ops"] = ["ascend.convert_layout", "linalg.pooling_nhwc_max"]
    with visit(browser, page):
        for word, kernel in [("conv", depthwise), ("convert", other)]:
            browser.enter("#filter", word)
            assert names(browser) == [kernel["name"]], word


def test_ringed_point(browser):
    """The points of the three layers lie on one another."""
    with visit(browser, layers()[0]):
        browser.click("#row-2 .opener")
        for row, kernel in enumerate(convolutions(), 3):
            browser.click(f"#row-{row}")
            browser.mouse("Moved", *browser.centre("#plot .ring"))
            name, *_, under = browser.each("#tooltip > div")
            assert (name, under) == (kernel["name"], "2 more kernels under this point")
            browser.click("#plot .ring")
            assert selected(browser) == kernel["name"]

        browser.click("#plot .point")
        assert selected(browser).startswith("matmul")


def test_timeline_of_an_equal_kernel(browser):
    page = SCRATCH / "equal.html"
    slow, fast = sorted(mlp()[1]["functions"][0]["kernels"], key=lambda k: -k["pipeline_us"])
    with edited_mlp(page) as (data, function):
        function["groups"] = [function["groups"][0] | {"kernels": [0, 1]}]
        data["timelines"] = [
            t for t in data["timelines"] if function["kernels"][t["kernel"]] == fast
        ]
    with visit(browser, page):
        assert selected(browser) == slow["name"] and browser.each("#canvas")
        note = browser.text("#timeline-notes")
        assert fast["name"] in note and time(fast["pipeline_us"]) in note, note


run(globals())
