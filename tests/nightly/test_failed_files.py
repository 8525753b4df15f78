"""Files that cannot be scored, and the series that they fail."""

import pytest

from etalon_reports.archive.scorer import Scorer
from tests.nightly.scene import SECRET, C, answers, status, statuses, table, verbatims


@pytest.mark.parametrize("other", ["app", "web"])
@pytest.mark.parametrize(
    ("covered", "expected"), [(1, "waiting"), (15, "waiting"), (20, "failed"), (170, "failed")]
)
def test_a_shared_file_that_is_cut_short_fails_the_other_series(scene, other, covered, expected):
    """The other etalon holds half of the first, and 200 verbatims of its own."""
    scene.write(f"models/shop/etalons/{other}.csv", table(verbatims(100) + verbatims(topic="app")))
    scene.night(table(answers(C) + answers(C, topic="app")))
    night = scene.night(
        table(answers(C, slip=19) + answers(C, covered - 1, "app") + answers(C, topic="app")[-1:])
    )
    # With 170, it has just 90% of the whole etalon, and scores as incomplete.
    assert statuses(night) == {
        "shop/main": "OK",
        f"shop/{other}": "incomplete" if covered == 170 else expected,
    }


@pytest.mark.parametrize("name", ["empty.csv", "shop-2.csv"])
def test_an_empty_file_is_cleared_by_the_good_one_after_it(scene, name):
    scene.etalon("app.csv", topic="app")
    scene.predict(C, "app-1.csv", topic="app")
    scene.night(C, "shop-1.csv")
    assert statuses(scene.night(b"", name))["shop/main"] == "failed"
    assert set(statuses(scene.night(C, "shop-3.csv", slip=19)).values()) == {"OK"}


def test_a_good_file_for_one_etalon_does_not_clear_the_others_empty_one(scene):
    scene.etalon("app.csv", topic="app")
    scene.predict(C, "app-1.csv", topic="app")
    scene.night(C, "shop-1.csv")
    scene.predict(b"", "app-2.csv")
    assert statuses(scene.night(C, "shop-2.csv", slip=19)) == {"shop/app": "failed", "shop/main": "OK"}


def test_a_file_that_crashes_the_reader_fails_by_name(scene, monkeypatch):
    load = Scorer.load

    def crash(self, inputs, settings):
        if inputs["predictions"].name == "odd.csv":
            raise RecursionError(SECRET)
        return load(self, inputs, settings)

    with monkeypatch.context() as patch:
        patch.setattr(Scorer, "load", crash)
        night = scene.night(C, "odd.csv")
        assert status(night) == "failed" and "odd.csv could not be read" in night.account()
        assert SECRET not in night.account()
        assert status(scene.night(C, slip=19)) == "OK"
    assert len(scene.run().records) == 1


def test_a_shared_file_that_ends_before_the_other_etalon_leaves_it_waiting(scene):
    scene.etalon("app.csv", topic="app")
    scene.night(table(answers(C) + answers(C, topic="app")))
    night = scene.night(C, slip=19)
    assert statuses(night) == {"shop/main": "OK", "shop/app": "waiting"}
    assert "2026-03-11.csv does not cover this etalon" in night.account()
    assert set(statuses(scene.night(table(answers(C) + answers(C, topic="app")))).values()) == {"OK"}
