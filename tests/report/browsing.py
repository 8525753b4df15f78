"""What the browser tests share."""

from playwright.sync_api import expect

NAMES = "#category-table tbody td:first-child"
TEXTS = "dialog li p:first-child"


def open_category(page, name):
    page.locator(NAMES).get_by_role("button", name=name, exact=True).click()
    expect(page.locator("dialog")).to_be_visible()


def close_panel(page):
    page.get_by_role("button", name="Close").click()
    wait_until_closed(page)


def wait_until_closed(page):
    """Its step in the history goes a moment after the panel."""
    expect(page.locator("dialog")).to_be_hidden()
    page.wait_for_function("() => history.state === null")
