"""The panel of verbatims: what it lists, and that the reader keeps their place."""

import pandas as pd
import pytest
from playwright.sync_api import expect

import etalon_reports
from tests.report.browsing import NAMES, TEXTS, close_panel, open_category, wait_until_closed


def test_broken_and_fixed_open_with_the_label_and_both_answers(visit, changed):
    page = visit(changed)
    page.locator("[data-list=broken]").get_by_role("button", name="30").last.click()
    expect(page.locator(TEXTS)).to_have_text([f"verbatim-Price-Price-Staff-{i}" for i in range(30)])
    assert facts(page.locator("dialog li").first) == [
        "Row 2",
        "Label: Price",
        "Baseline: Price",
        "Now: Staff",
    ]
    close_panel(page)
    page.locator("[data-list=fixed]").last.click()
    expect(page.locator(TEXTS)).to_have_text(["verbatim-Shop-Price-Shop-0", "verbatim-Shop-Price-Shop-1"])


def test_a_category_that_fell_opens_on_its_new_mistakes(visit, changed):
    page = visit(changed)
    fell = page.locator("section:has(#change)")
    fell.get_by_role("button", name="Price").click()
    expect(page.locator("dialog h3").first).to_have_text("Newly missed: 30")
    expect(page.locator("dialog section").first.locator("li")).to_have_count(30)
    close_panel(page)
    fell.get_by_role("button", name="Staff").click()
    expect(page.locator("dialog h3").first).to_have_text("Newly wrongly given: 31")
    last = page.locator("dialog section").first.locator("li").nth(30)
    assert facts(last)[1:] == ["Label: Shop", "Baseline: (invalid answers)", "Now: Staff"]


def test_a_multi_topic_list_shows_the_score_of_its_own_category(visit):
    etalon = pd.DataFrame(
        {"TEXT": ["one", "two", "three"], "CATEGORY": ["Price|Staff", "Price|Staff", "Staff"]}
    )
    scores = pd.DataFrame({"TEXT": etalon.TEXT, "Price": [0.2, 0.3, 0.6], "Staff": [0.9, 0.8, 0.7]})
    page = visit(etalon_reports.evaluate(etalon, scores, multi_topic=True, threshold=0.5))
    open_category(page, "Price")
    expect(page.locator(TEXTS)).to_have_text(["two", "one", "three"])
    shown = [facts(item)[-1] for item in page.locator("dialog li").all()]
    assert shown == ["Score for Price: 0.3", "Score for Price: 0.2", "Score for Price: 0.6"]


def test_the_counts_at_the_top_lead_to_their_lists(visit, score):
    kinds = [("A", "B", 788), ("B", "A", 40), ("A", "A", 40)]
    page = visit(score([(f"{a} as {p} {i}", a, p) for a, p, count in kinds for i in range(count)]))
    open_category(page, "A")
    for count, first in [("Wrongly given (FP): 40", "B as A 0"), ("Missed (FN): 788", "A as B 0")]:
        text = page.get_by_text(first, exact=True)
        expect(text).not_to_be_in_viewport()
        expect(button := page.get_by_role("button", name=count)).to_be_in_viewport()
        button.click()
        expect(text).to_be_in_viewport()


def test_a_double_click_leaves_the_panel_open(visit, shop):
    page = visit(shop)
    page.locator(NAMES).get_by_role("button", name="Price").dblclick()
    expect(page.locator("dialog")).to_be_visible()


def test_a_selection_may_be_dragged_out_of_the_panel(visit, shop):
    page = visit(shop)
    open_category(page, "Price")
    page.wait_for_timeout(600)  # longer than a double click
    box = page.locator(TEXTS).first.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 8)
    page.mouse.down()
    page.mouse.move(2, box["y"] + 8, steps=4)
    page.mouse.up()
    expect(page.locator("dialog")).to_be_visible()
    assert page.evaluate("getSelection().toString()")
    if page.viewport_size["width"] > 1000:  # on a phone the panel fills the screen
        page.mouse.click(20, 400)
        expect(page.locator("dialog")).to_be_hidden()


def test_back_closes_the_panel_and_keeps_the_place(visit, shop):
    page = visit(shop)
    open_category(page, "Price")
    url, place = page.url, page.evaluate("scrollY")
    page.evaluate("history.back()")
    wait_until_closed(page)
    assert page.url == url and place > 0 and page.evaluate("scrollY") == pytest.approx(place, abs=1)


def test_closing_the_panel_leaves_no_step_for_back(visit, shop):
    page = visit(shop)
    page.get_by_role("link", name="Categories").click()
    open_category(page, "Price")
    page.keyboard.press("Escape")
    wait_until_closed(page)
    page.evaluate("history.back()")
    page.wait_for_function("() => location.hash === ''")


@pytest.fixture(scope="module")
def large(score):
    """40,000 verbatims: 7,000 cells of one mistake, then 300 of three, and at the very end one of six."""
    cells = [(a, p) for a in range(100) for p in range(100) if a != p]
    wrong = cells[:7000] + cells[7000:7300] * 3 + [(99, 98)] * 6
    pairs = [(i % 100, i % 100) for i in range(40_000 - len(wrong))] + wrong
    return score([(f"verbatim {i}", f"c{a}", f"c{p}") for i, (a, p) in enumerate(pairs)])


def test_the_largest_mistakes_come_first_in_the_allowance(visit, large):
    page = visit(large)
    page.locator(".largest button").click()
    expect(page.locator(TEXTS)).to_have_text([f"verbatim {i}" for i in range(39_994, 40_000)])
    close_panel(page)
    # c72 has 99 cells of three mistakes. The page has room for only some of the right answers.
    page.locator(NAMES).get_by_text("c72", exact=True).click()
    expect(page.locator("dialog section").first.locator("li")).to_have_count(297)
    expect(page.locator("dialog section").last).to_contain_text("This page holds")
    assert page.locator("dialog section").last.locator("li").count() > 0


def facts(item):
    return [
        text.replace("\u2068", "").replace("\u2069", "") for text in item.locator("span").all_text_contents()
    ]
