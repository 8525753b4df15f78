import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from etalon_reports.report import notebook_html, render

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on the PATH")

NAMES = "#category-table tbody td:first-child"
TEXTS = "dialog li p:first-child"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, and afterwards checks that it raised no error and made no request."""
    page, path, trouble = browser.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.message))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def open_report(result, html=None):
        path.write_bytes(html or render(result, result.examples, ["html"])["report.html"])
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert trouble == []


def test_the_table_sorts_and_filters(visit, shop):
    page = visit(shop)
    by_fp = page.locator("#category-table").get_by_role("button", name="FP")
    by_fp.click()
    expect(page.locator(NAMES)).to_have_text(["Shop", "Staff", "Price"])
    by_fp.press("Enter")
    expect(page.locator(NAMES)).to_have_text(["Price", "Staff", "Shop"])
    page.get_by_role("searchbox").fill("sta")
    expect(page.locator(f"{NAMES}:visible")).to_have_text(["Staff"])


def test_a_long_table_opens_short_but_filters_every_row(visit, score, synthetic_rows):
    page = visit(score(synthetic_rows([f"c{i:03}" for i in range(320)], each=2, right=1)))
    expect(page.locator(f"{NAMES}:visible")).to_have_count(300)
    page.get_by_role("searchbox").fill("c319")
    expect(page.locator(f"{NAMES}:visible")).to_have_text(["c319"])
    page.get_by_role("searchbox").clear()
    page.get_by_role("button", name="Show the remaining").click()
    expect(page.locator(f"{NAMES}:visible")).to_have_count(320)


def test_a_cell_shows_its_verbatims_the_most_confident_first(visit, shop):
    page = visit(shop)
    page.locator(".matrix").get_by_role("button", name="3").first.click()
    expect(page.locator(TEXTS)).to_have_text([f"verbatim-Price-as-Staff-{i}" for i in (2, 1, 0)])
    page.get_by_role("button", name="Close").click()
    expect(page.locator("dialog")).to_be_hidden()


def test_a_category_shows_its_misses_intruders_and_finds(visit, shop):
    page = visit(shop)
    page.locator(NAMES).get_by_role("button", name="Price").press("Enter")
    expect(page.locator("dialog h3")).to_have_text(
        ["Missed (FN): 4", "Wrongly given (FP): 6", "Found (TP): 16"]
    )
    expect(page.locator(TEXTS)).to_have_count(26)


def test_the_map_works_by_keyboard(visit, score, synthetic_rows):
    page = visit(score([*synthetic_rows([f"c{i}" for i in range(30)], right=1), ("astray", "c3", "c7")]))
    page.locator("#map-buttons button").first.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator(TEXTS)).to_have_text(["astray"])


def test_a_multi_topic_cell_shows_its_verbatims(visit, topics):
    page = visit(topics)
    page.locator(".card", has_text="Staff").get_by_role("button", name="3").click()
    expect(page.locator(TEXTS)).to_have_text(["verbatim-1-0", "verbatim-1-1", "verbatim-1-2"])


def test_users_text_stays_text(visit, awkward):
    page = visit(awkward)
    page.locator(NAMES).get_by_role("button", name="<b>Staff</b>").click()
    expect(page.locator(TEXTS)).to_have_text(["</script><script>document.title='run'</script>", "=1+1"])
    expect(page.locator("h1")).to_have_text('<img src="x">')
    assert page.locator("img, b, i").count() == 0 and page.title().startswith('<img src="x">')


def test_nothing_widens_the_page_on_a_phone(visit, fullest):
    page = visit(fullest)
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_page_works_inside_a_notebook(visit, shop):
    frame = visit(shop, b"<meta charset=utf-8>" + notebook_html(shop, shop.examples).encode()).frame_locator(
        "iframe"
    )
    frame.get_by_role("link", name="Categories").click()
    frame.locator(NAMES).get_by_role("button", name="Shop").click()
    expect(frame.locator(TEXTS)).to_have_count(11)
