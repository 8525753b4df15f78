"""The confusion matrices in a browser."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from tests.report.browsing import TEXTS

TABLE = ".matrix[data-arrows]"


@pytest.fixture(scope="module")
def crowded(score):
    """151 categories. The first is taken for 60 others: 29 times for c030, and 10 to 28 times for each of the rest."""
    rows = [(f"right {c} {i}", f"c{c:03}", f"c{c:03}") for c in range(151) for i in range(5)]
    counts = {c: 10 + c % 19 for c in range(1, 61)} | {30: 29}
    return score(rows + [(f"wrong {c} {i}", "c000", f"c{c:03}") for c, n in counts.items() for i in range(n)])


@pytest.mark.parametrize("size", [3, 6])
def test_a_small_matrix_fits(visit, score, synthetic_rows, size):
    page = visit(score(synthetic_rows([f"Price and promotions {i}" for i in range(size)], each=200)))
    assert (
        page.locator(TABLE).evaluate("table => table.parentElement.scrollWidth")
        <= page.viewport_size["width"]
    )
    expect(last := page.locator(f"{TABLE} tbody tr:last-child td").last).to_have_text(f"{size * 200:,}")
    assert last.evaluate("cell => cell.getBoundingClientRect().right") <= page.viewport_size["width"]


@pytest.mark.parametrize("size, names", [(18, f"{TABLE} tbody th"), (77, ".map-names span")])
def test_names_stay_in_view_when_a_matrix_scrolls(visit, score, synthetic_rows, size, names):
    page = visit(score(synthetic_rows([f"a category with the number {i}" for i in range(size)])))
    name = page.locator(names).first
    name.evaluate(
        "name => { name.scrollIntoView({ block: 'center' }); name.closest('.scroll').scrollLeft = 9999 }"
    )
    expect(name).to_be_in_viewport(ratio=0.95)
    assert name.bounding_box()["width"] < page.viewport_size["width"] / 2


def test_the_largest_cell_of_a_map_stands_out_and_opens(visit, crowded):
    page = visit(crowded)
    assert page.locator(".map path[fill='#a8321f']").get_attribute("d").count("M") == 1
    expect(page.get_by_text("Choose a cell to read its verbatims.")).to_be_visible()
    page.locator(".map circle").scroll_into_view_if_needed()
    ring = page.locator(".map circle").bounding_box()
    page.mouse.click(ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2)
    expect(page.locator(TEXTS)).to_have_text([f"wrong 30 {i}" for i in range(29)])


def test_the_counts_of_a_map_do_not_run_together(visit, crowded):
    counts = visit(crowded).locator(".map svg > text:not([font-weight])")
    boxes = counts.evaluate_all("all => all.map((text) => text.getBoundingClientRect().toJSON())")
    assert len(boxes) > 10 and "29" in counts.all_text_contents()
    assert all(max(a["left"] - b["right"], b["left"] - a["right"]) > 3 for a, b in combinations(boxes, 2))


@pytest.mark.parametrize("size", [4, 30])
def test_down_and_up_keep_to_the_column(visit, score, synthetic_rows, size):
    rows = synthetic_rows([f"c{i:02}" for i in range(size)], right=1)
    wrong = [(f"{a} as {p}", f"c0{a}", f"c0{p}") for a in range(4) for p in range(4) if a != p]
    page = visit(score(rows + wrong))
    cells = page.locator("[data-arrows] button")
    cells.first.press("ArrowRight")
    start = page.locator(":focus").bounding_box()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(cells.nth(9)).to_be_focused()
    assert cells.nth(9).bounding_box()["x"] == pytest.approx(start["x"], abs=6)
    page.keyboard.press("ArrowUp")
    expect(cells.nth(5)).to_be_focused()
