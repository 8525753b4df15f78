"""The review, by command and by monthly mail."""

import datetime as dt
import re
import shutil

import pypdfium2
import pytest
from markupsafe import Markup

from etalon_reports import nightly
from etalon_reports.review import Period, review
from tests.nightly.scene import SECRET, A, B, C, attachments, body, table, verbatims

MARCH = Period(dt.date(2026, 3, 1), dt.date(2026, 3, 31))


def words(scene, period=MARCH):
    page = review(scene.store, period)["review.html"].decode().partition("<body>")[2]
    return Markup(page.replace("<td", " <td")).striptags()


@pytest.fixture
def month(scene):
    """The shop falls on 25 March. The payroll stays fine."""
    scene.settings("stale_after_days = 30", model=None)
    scene.etalon(model="payroll")
    scene.predict(C, "2026-02-20.csv")
    scene.predict(C, model="payroll")
    scene.night(C, slip=19)
    scene.wait(14)
    scene.night(B)
    return scene


def test_it_says_where_each_model_stood_at_the_end_from_the_archive_alone(month):
    month.wait(10)
    nightly.accept(month.store, "shop", by="Ann", reason="Cheaper")
    month.night(A, model="payroll")
    for folder in ("models", "state"):
        shutil.rmtree(month.path(folder))
    march = words(month)
    assert "March 2026 2 models · 3 evaluations 1 of 2 models needs attention" in march
    assert "shop worse 75.1% −19.9" in march and "payroll no alarm 95.0%" in march and "Still open." in march
    assert "Ann" not in march and SECRET not in march
    spring = words(month, Period(MARCH.start, dt.date(2026, 4, 10)))
    assert "shop no alarm" in spring and "payroll worse" in spring and "Ann accepted" in spring


def test_a_model_that_went_silent_is_not_ok(month):
    month.wait(90)
    assert "payroll stale" in words(month, Period(dt.date(2026, 5, 1), dt.date(2026, 5, 31)))


def test_the_command_draws_a_page_for_each_model(stage, tmp_path, command):
    scene = stage(tmp_path / "store")
    scene.night(C)

    def run(start, end):
        return command("review", scene.location, "--from", start, "--to", end, "--out", "out")

    assert run("2026-03-01", "2026-03-20").status == 0 and len(pypdfium2.PdfDocument("out/review.pdf")) == 2
    run("2026-03-31", "2026-03-01").refused("Swap")
    run("2025-03-01", "2025-03-31").refused("no record")


def test_the_first_night_of_a_month_mails_each_recipient_their_own(month):
    month.settings('stale_after_days = 30\nrecipients = "all@example.org"', model=None)
    month.settings('recipients = "shop@example.org"')
    month.wait(5)
    month.run()
    month.settings('stale_after_days = 30\nrecipients = "all@example.org"\nmonthly_review = true', model=None)
    shutil.rmtree(month.path("outbox"))
    month.run()
    reviews = {mail["To"]: attachments(mail)["review_2026-03.pdf"] for mail in month.outbox()}
    assert b"payroll" in reviews["all@example.org"] and b"payroll" not in reviews["shop@example.org"]
    assert "The review of March 2026 is attached." in body(month.outbox()[0])
    assert not month.run().deliveries


def of_last_month(scene):
    """The review that the mail of 1 April carries. The cheap PDF is its page."""
    scene.wait((dt.date(2026, 4, 1) - scene.today).days)
    scene.run()
    page = attachments(scene.outbox()[-1])["review_2026-03.pdf"].decode().partition("<body>")[2]
    return Markup(page.replace("<td", " <td")).striptags()


@pytest.fixture
def fine(scene):
    scene.settings("stale_after_days = 25\nmonthly_review = true", model=None)
    scene.night(C)
    return scene


def test_a_failure_a_new_gate_and_a_model_that_never_scored_are_not_ok(fine, command):
    fine.etalon(model="new")
    fine.etalon(model="gated")
    fine.predict(C, model="gated")
    fine.run()
    fine.write("models/shop/predictions/2026-03-22.csv", "TEXT,CATEGORY\n")
    fine.settings("min_weighted_f1 = 0.99", model="gated")
    page = of_last_month(fine)
    assert all(
        row in page for row in ("3 of 3 models need", "shop failed", "gated failed gate", "new waiting")
    )
    command("review", fine.location, "--from", "2026-03-01", "--to", "2026-03-31", "--out", fine.path("o"))
    assert "3 of 3 models need" in fine.path("o/review.html").read_text()


def test_a_file_of_the_next_month_does_not_end_a_silence(fine):
    fine.settings("stale_after_days = 7")
    fine.predict(C, "2026-04-01.csv", slip=19)
    assert "shop stale" in of_last_month(fine)


def test_a_later_setting_changes_no_past_review_and_no_change_spans_two_etalons(month):
    before = words(month)
    month.wait(14)
    month.etalon(n=100)
    month.run()
    assert words(month) == before
    assert re.search(r"shop \w+ [\d.]+% – ", words(month, Period(MARCH.start, dt.date(2026, 4, 30))))


def test_an_acceptance_ends_a_run_of_problems(fine):
    fine.night(B)
    nightly.accept(fine.store, "shop", by="Ann", reason="Cheaper")
    fine.night(A)
    first, second = re.findall(r"Weighted F1 fell from (\S+)", words(fine).split("What happened")[1])[:2]
    assert (first, second) == ("95.0%", "75.1%") and words(fine).count("Still open.") == 1


def test_a_category_that_leaves_the_etalon_is_named(fine):
    fine.write("models/shop/etalons/main.csv", table(row for row in verbatims() if row[1] != "Staff"))
    fine.run()
    assert "It no longer tests Staff." in body(fine.outbox()[-1]) and "no longer tests Staff" in words(fine)


def test_a_retired_series_is_not_called_ok(fine):
    shutil.rmtree(fine.path("models/shop"))
    fine.run()
    nightly.accept(fine.store, "shop", by="Ann", reason="Gone")
    assert "shop retired" in words(fine)


def by_command(scene, command, end):
    command("review", scene.location, "--from", "2026-03-01", "--to", end, "--out", scene.path("o"))
    page = scene.path("o/review.html").read_text().partition("<body>")[2]
    return Markup(page.replace("<td", " <td")).striptags()


@pytest.mark.parametrize("days_later", [3, 30])
def test_a_period_that_ended_in_a_failure_is_not_called_ok_afterwards(fine, command, days_later):
    assert fine.night(b"TEXT,CATEGORY\n").failed
    fine.night(C, slip=19)
    fine.wait(days_later)
    page = by_command(fine, command, "2026-03-11")
    assert "shop no alarm" in page and "OK" not in page and "Nothing needs attention" not in page


def test_a_model_that_is_ok_today_on_the_periods_last_record_is_ok(fine, command):
    page = by_command(fine, command, "2026-03-10")
    assert "shop OK" in page and "Nothing needs attention" in page


def test_a_long_gap_between_records_is_told(fine):
    fine.wait(29)
    fine.night(C, slip=19)
    told = "No record was made for 30 days, after that of 10 March 2026."
    assert told in words(fine, Period(MARCH.start, dt.date(2026, 4, 30)))
