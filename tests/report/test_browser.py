import re

import pypdfium2
from playwright.sync_api import expect

from etalon_reports.report import notebook_html, render
from etalon_reports.report.style import Style, styled
from tests.report.browsing import NAMES, TEXTS, open_category


def test_the_table_sorts_and_filters(visit, shop):
    page = visit(shop)
    page.set_viewport_size({"width": 1280, "height": 800})  # a phone hides the counts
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
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_page_works_inside_a_notebook(visit, shop):
    frame = visit(shop, b"<meta charset=utf-8>" + notebook_html(shop, shop.examples).encode()).frame_locator(
        "iframe"
    )
    frame.get_by_role("link", name="Categories").click()
    frame.locator(NAMES).get_by_role("button", name="Shop").click()
    expect(frame.locator(TEXTS)).to_have_count(11)


def test_the_filter_finds_the_middle_of_a_long_name_and_ignores_accents(visit, score, synthetic_rows):
    long = f"{'start ' * 20}needle {'finish ' * 20}".strip()
    page = visit(score(synthetic_rows([long, "Café", "Straße"])))
    assert "needle" not in page.locator("#category-table").text_content()
    for typed, found in [("needle", "start"), ("cafe", "Café"), ("CAFÉ", "Café"), ("strasse", "Straße")]:
        page.get_by_role("searchbox").fill(typed)
        expect(page.locator(NAMES)).to_have_count(1)
        expect(page.locator(NAMES)).to_contain_text(found)


def test_printing_gives_the_whole_report_whatever_is_filtered_or_open(visit, score, synthetic_rows):
    page = visit(score(synthetic_rows([f"topic{i:03}" for i in range(120)])))

    def printed():
        return [sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf())]

    whole = printed()
    page.get_by_role("searchbox").fill("topic007")
    open_category(page, "topic007")
    assert printed() == whole
    table = [text for text in whole if len(re.findall(r"topic\d+ 12 0\.8%", text)) > 1]
    assert len(table) > 1 and all("Precision Recall" in text for text in table)
    assert len(re.findall(r"topic\d+ 12 0\.8%", "".join(table))) == 120
    expect(page.locator(NAMES)).to_have_text(["topic007"])
    expect(page.locator("dialog")).to_be_visible()


def test_the_first_screen_has_the_verdict_and_the_first_category_to_fix(visit, changed):
    page = visit(changed)
    expect(page.locator(".verdict > *").first).to_be_in_viewport(ratio=1)
    expect(page.locator("#summary .fixes [data-category]").first).to_be_in_viewport(ratio=1)


def test_numbers_are_read_and_written_in_the_pages_language(visit, score):
    sizes = {"A": 1200, "B": 30, "C": 4}
    rows = [(f"{name} {i}", name, name, 0.25) for name, size in sizes.items() for i in range(size)]
    result = score(rows)
    with styled(Style("de")):
        page = visit(result, render(result, result.examples, ["html"])["report.html"])
    page.locator("#category-table th").nth(1).click()
    expect(page.locator(NAMES)).to_have_text(["C", "B", "A"])
    open_category(page, "A")
    expect(page.locator("dialog h3").last).to_contain_text("1.200")
    expect(page.locator("dialog li").first).to_contain_text("0,25")
