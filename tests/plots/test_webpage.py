"""The page, as a reader uses it in a real browser."""

import shutil
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from pyg_deepwalk import Embeddings, InputError
from pyg_deepwalk.core.labels import Labels
from pyg_deepwalk.plots import html_report
from pyg_deepwalk.plots.colours import PALETTE

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
CORNERS = np.array([[4.0, 2], [-4, 2], [4, -2], [-4, -2], [1, 1]])


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if (program := next(found, None)) is None:
        pytest.skip("No chromium is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path, request):
    """Writes a report and opens it. It may raise no error and ask for no other file."""
    device = getattr(request, "param", {})
    path, page = tmp_path / "report.html", browser.new_page(offline=True, **device)
    problems, requests = [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))

    def write_and_open(vectors, labels, **how):
        html_report(vectors, labels, path, method="pca", **how)
        page.goto(path.as_uri())
        return page

    yield write_and_open
    page.close()
    assert not problems
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def dot(page, index):
    """Where a class's colour is in a screenshot of the map, if anywhere."""
    page.evaluate("new Promise(requestAnimationFrame)")
    box = page.locator("#map").bounding_box()
    pixels = imread(BytesIO(page.screenshot(clip=box)))[..., :3]
    y, x = np.nonzero(np.abs(pixels - 0.9 * np.array(to_rgb(PALETTE[index])) - 0.1).max(2) < 0.01)
    return np.array([box["x"] + x.mean(), box["y"] + y.mean()]) if len(x) > 9 else None


def test_hover_zoom_pan_and_hiding(show):
    page = show(CORNERS, Labels(np.arange(5), list("ABCDE")), names=list("abcde"), reports=[])
    home = [dot(page, node) for node in range(5)]
    for node, place in enumerate(home):
        page.mouse.move(*place)
        expect(page.locator("#tip div")).to_have_text(["abcde"[node], "ABCDE"[node], f"id {node}"])

    page.mouse.move(*home[0])
    page.mouse.wheel(0, -100)
    page.mouse.move(0, 0)
    expect(page.locator("#tip")).to_be_hidden()
    np.testing.assert_allclose(dot(page, 0), home[0], atol=2)
    zoomed = dot(page, 4)
    assert np.linalg.norm(zoomed - home[0]) > 1.2 * np.linalg.norm(home[4] - home[0])

    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(340, 270, steps=3)
    page.mouse.up()
    np.testing.assert_allclose(dot(page, 4) - zoomed, (40, -30), atol=2)

    page.click("#reset")
    np.testing.assert_allclose(dot(page, 4), home[4], atol=1)
    page.get_by_label("E 1").uncheck()
    assert dot(page, 4) is None


def test_search_finds_one_of_many_nodes(show):
    x = np.random.default_rng(0).normal(size=(25_000, 4))
    names = [f"page {row}" for row in range(len(x))]
    names[7], names[8], names[9] = "Old Café Zürich", "Café", "東京タワー"
    page = show(Embeddings([f"sku-{row}" for row in range(len(x))], x), None, names=names)
    for query, found in [("cafe", [8, 7]), ("東京", [9]), ("SKU-24999", [24999]), (".*", [])]:
        page.fill("#search", query)
        expect(page.locator("#results button")).to_have_text([names[row] for row in found])
    page.fill("#search", "page")
    expect(page.locator("#found")).to_contain_text("24,997 matches")
    page.fill("#search", "zurich")
    page.press("#search", "Enter")
    expect(page.locator("#tip div")).to_have_text([names[7], "id sku-7"])
    page.fill("#search", "")
    expect(page.locator("#tip")).to_be_hidden()
    page.hover("#map")  # The view is now centred on that node.
    expect(page.locator("#tip")).to_contain_text(names[7])


def test_search_takes_any_order_and_apostrophe_and_tells_namesakes_apart(show):
    names = ["McDonald\u2019s Paris", "Paris", "Paris", "L'Oréal", "other"]
    page = show(CORNERS, Labels(np.array([0, 0, 1, 1, 1]), ["A", "B"]), names=names, reports=[])
    for query, found in [
        ("paris  mcdonald's", names[:1]),
        ("l\u2019oreal", names[3:4]),
        ("paris", ["Paris (B, id 2)", "Paris (A, id 1)", names[0]]),
        ("paris other", []),
    ]:
        page.fill("#search", query)
        expect(page.locator("#results button")).to_have_text(found)


def test_the_top_names_the_graph_and_the_training(show, tmp_path):
    (graph := tmp_path / "<b>shop.csv").write_text("source,target\n0,1\n1,2\n3,4\n")
    metadata = {"method": "DeepWalk", "epochs": 2, "settings": {"walk_length": 7, "lr": None}}
    page = show(Embeddings(range(5), CORNERS, metadata), None, graph=graph)
    expect(page.locator("header p")).to_have_text(
        [
            "Graph: <b>shop.csv, 5 nodes",
            "Training \u2013 method: DeepWalk; epochs: 2; walk length: 7",
        ]
    )


@pytest.mark.parametrize("show", [PHONE], indirect=True)
def test_on_a_phone_two_fingers_zoom_and_one_scrolls(show, curve):
    page = show(CORNERS, Labels(np.arange(5), list("ABCDE")), reports=[curve])
    expect(page.get_by_text("with two fingers")).to_be_visible()
    session = page.context.new_cdp_session(page)

    def swipe(start, end):
        for step, fingers in enumerate(np.linspace(start, end, 6).tolist()):
            points = [{"x": x, "y": y, "id": i} for i, (x, y) in enumerate(fingers)]
            kind = "touchMove" if step else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    home, spread = [dot(page, node) for node in (0, 4)], np.array([[0, -40], [0, 40]])
    page.touchscreen.tap(*home[1])
    expect(page.locator("#tip div")).to_have_text(["4", "E"])
    page.touchscreen.tap(home[1][0], home[1][1] + 30)
    swipe(home[0] + spread, home[0] + 1.5 * spread)
    np.testing.assert_allclose(dot(page, 0), home[0], atol=2)
    np.testing.assert_allclose(dot(page, 4) - home[0], 1.5 * (home[1] - home[0]), atol=3)
    assert page.evaluate("[scrollY, visualViewport.scale, innerWidth]") == [0, 1, 390]
    swipe([[200, 400]], [[200, 150]])
    for _ in range(100):
        if scrolled := page.evaluate("new Promise(requestAnimationFrame).then(() => scrollY > 99)"):
            break
    assert scrolled


def test_markup_stays_text(show, clouds, curve, awkward):
    markup = awkward[2] + "{{ 1 }}\"'"
    rows = [replace(row, name=markup) for row in curve.rows[:2]]
    report = replace(curve, title=markup, rows=rows, notes=[markup], settings={markup: markup})
    names = [markup, *["other"] * 179]
    page = show(*clouds, names=names, reports=[report], title=markup, label=markup)
    page.fill("#search", "<img")
    page.click("#results button")
    expect(page.locator("#tip div")).to_have_text([markup, awkward[0], "id 0"])
    expect(page.locator("#legend bdi")).to_have_text(awkward)
    for selector in ("h1", "aside h2", "section h2", "th[scope=row]"):
        expect(page.locator(selector).first).to_have_text(markup)
    expect(page.locator("li").nth(-2)).to_have_text(markup)
    expect(page.locator("li").last).to_contain_text(f"{markup}: {markup}")
    assert page.title() == markup
    assert page.evaluate("typeof ran") == "undefined"
    assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 3


def test_scores_are_computed_unless_given(show, clouds):
    page = show(*clouds)
    expect(page.locator("td").first).to_have_text("100.00 ± 0.00")
    expect(page.locator("#score")).to_have_text("Accuracy % of logistic: 100.00 ± 0.00")
    expect(page.locator("li").first).to_contain_text("standard deviation")
    expect(page.locator("li").last).to_contain_text("classifiers: logistic; chosen (logistic: ")
    expect(page.locator(".more")).to_be_hidden()


def test_the_header_gives_a_score_of_a_curve_and_not_its_train_ratio(clouds, curve, tmp_path):
    html_report(*clouds, path := tmp_path / "report.html", method="pca", reports=[curve])
    page, first = " ".join(path.read_text("utf-8").split()), curve.rows[0]
    name = f"Accuracy % of {first.name} with {first.share:.0%} labelled"
    assert f'<p id="score">{name}: <b>{100 * first.mean["accuracy"]:.2f}' in page


@pytest.mark.parametrize(
    "show", [PHONE | {"viewport": {"width": 280, "height": 500}}], indirect=True
)
def test_on_a_small_phone_the_tooltip_fits_and_a_wide_table_says_so(show, clouds):
    page = show(
        *clouds, names=[f"A page with a long name, number {row} " * 3 for row in range(180)]
    )
    expect(page.locator(".more")).to_be_visible()
    page.fill("#search", "7")
    page.press("#search", "Enter")
    expect(page.locator("#tip")).to_be_visible()
    tip, area = (page.locator(name).bounding_box() for name in ("#tip", "#map"))
    for start, size in ("x", "width"), ("y", "height"):
        assert area[start] <= tip[start] <= area[start] + area[size] - tip[size] + 1


def test_the_wheel_scrolls_the_page_once_the_map_is_zoomed_out(show, clouds):
    page = show(*clouds)
    page.hover("#map")
    page.mouse.wheel(0, 400)
    assert page.evaluate("new Promise(requestAnimationFrame).then(() => scrollY)") == 0
    for _ in range(100):
        page.mouse.wheel(0, 100)
        if scrolled := page.evaluate("new Promise(requestAnimationFrame).then(() => scrollY)"):
            break
    assert scrolled


def test_search_starts_at_the_top_finds_abbreviations_and_names_hidden_classes(show):
    names = [*(f"Music {row}" for row in range(59)), "The U.S. Navy"]
    labels = Labels((np.arange(60) == 59).astype(int), ["art", "state"])
    page = show(np.random.default_rng(0).normal(size=(60, 3)), labels, names=names, reports=[])
    page.fill("#search", "music")
    page.evaluate("document.getElementById('results').scrollTop = 300")
    page.fill("#search", "US")
    assert page.evaluate("document.getElementById('results').scrollTop") == 0
    page.get_by_label("state 1").uncheck()
    expect(page.locator("#results button").first).to_have_text("The U.S. Navy (in a hidden class)")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (Labels(np.array([1234.5, 2, 3, 4, np.nan])), ["1234.5", "no label"]),
        (Labels(np.tri(5, 2, -1, bool)[::-1], ["a", "b"]), ["a, b", "no label"]),
        (Labels(np.array([0, 1, 2, 3, -1]), list("abcd")), ["a", "no label"]),
    ],
)
def test_every_kind_of_label_is_told(show, labels, expected):
    page = show(CORNERS, labels)
    for node, text in zip("04", expected, strict=True):
        page.fill("#search", node)
        page.press("#search", "Enter")
        expect(page.locator("#tip div")).to_have_text([node, text])


def test_bad_arguments_leave_an_old_page_alone(tmp_path):
    path = tmp_path / "old.html"
    path.write_text("old")
    for how, message in [({"names": ["a"]}, "names has 1"), ({"reports": [path]}, "also an input")]:
        with pytest.raises(InputError, match=message):
            html_report(CORNERS, None, path, **how)
    assert path.read_text() == "old"
