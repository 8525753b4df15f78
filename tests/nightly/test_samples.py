"""Freshly labelled samples, which are compared unpaired."""

import datetime as dt
import os
import shutil

import pytest

from tests.nightly.incidents import ETALON, four, labelled, page_1, said, side_by_side
from tests.nightly.scene import SECRET, body, status, statuses, table


@pytest.fixture
def sample(scene):
    """Plays a night with one more sample, and gives the status."""
    scene.path(ETALON).unlink()

    def night(content):
        scene.write(f"models/shop/samples/{scene.today}.csv", content)
        return status(scene.run())

    return night


@pytest.mark.parametrize("text", [True, False])
def test_fresh_samples_are_one_series_compared_unpaired(scene, text):
    shutil.rmtree(scene.path("models/shop/etalons"))
    nights = []
    for week, right in enumerate((0.9, 0.89, 0.66, 0.76, 0.88)):
        scene.write(
            f"models/shop/samples/{scene.today}.csv", side_by_side(four(600, week), right, week, text)
        )
        nights.append(statuses(scene.run()))
        scene.wait(6)
    assert nights == [{"shop/samples": word} for word in ("OK", "OK", "worse", "worse", "OK")]
    assert scene.result(2)["comparison"]["paired"] is False and "unpaired" in page_1(scene)
    assert "etalon changed" not in body(scene.outbox()[-1])
    assert scene.audit(rescore=True).damage == []


def test_an_unpaired_alarm_lasts_until_half_of_the_fall_is_regained(scene):
    nights = []
    for week, (n, right) in enumerate(((600, 0.9), (600, 0.7), (16, 0.75), (40, 0.7), (40, 0.9))):
        content = side_by_side(four(n, week), right, week)
        scene.write(f"models/shop/samples/{scene.today}.csv", content)
        nights.append(statuses(scene.run())["shop/samples"])
    assert nights == ["OK", "worse", "worse", "worse", "OK"]
    assert {alarm["test"] for alarm in scene.result(2)["alarms"] if alarm["kind"] == "overall"} == {"held"}


@pytest.mark.parametrize("match", ["text", "row"])
def test_fresh_samples_by_overwriting_the_etalon(scene, match):
    scene.settings(f'match = "{match}"')
    nights = []
    for week, right in enumerate((0.9, 0.89, 0.66)):
        rows = four(600, week)
        rows = rows[week * 150 :] + rows[: week * 150]
        scene.write(ETALON, table(rows))
        nights.append(status(scene.night(said(rows, right, week))))
    assert nights == ["OK", "OK", "worse"] and scene.result()["comparison"]["paired"] is False


def test_a_sample_that_adds_bad_verbatims_to_the_last_one(sample):
    first, more = (side_by_side(four(600, week), right) for week, right in enumerate((0.9, 0.3)))
    assert [sample(first), sample(first + "\n" + more.partition("\n")[2])] == ["OK", "worse"]


def test_a_lucky_handful_does_not_become_the_best(sample):
    sample(side_by_side(four(600), 0.9))
    assert sample(side_by_side(four(12, "few"), 1) + "\nmore,A,B") == "OK"
    assert sample(side_by_side(four(600, "later"), 0.76)) == "worse"


def test_a_sample_that_lacks_the_fallen_category_has_not_recovered(sample):
    rest = side_by_side(labelled({"B": 300, "C": 300}), 0.9)
    for week, found in enumerate((36, 4)):
        rare = "".join(f"\n{week} {i},A,{'A' if i < found else 'B'}" for i in range(40))
        sample(rest.replace(SECRET, str(week)) + rare)
    assert sample(rest) == "worse"


def test_a_sample_stamped_in_the_future_hides_none_beside_it(scene, sample):
    scene.settings("settle_seconds = 0")
    scene.write("models/shop/samples/north.csv", side_by_side(four(600), 0.9))
    ahead = (scene.now() + dt.timedelta(400)).timestamp()
    os.utime(scene.path("models/shop/samples/north.csv"), (ahead, ahead))
    assert sample(side_by_side(four(600, "south"), 0.5)) == "worse"
