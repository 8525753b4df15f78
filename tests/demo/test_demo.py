import datetime as dt
import json
import time
from pathlib import Path

import pytest

from etalon_reports import history, nightly
from etalon_reports.demo import write_demo
from etalon_reports.errors import InputError


def contents(store):
    return {path.relative_to(store): path.read_bytes() for path in store.rglob("*") if path.is_file()}


def test_the_demo_is_the_same_every_time_and_ends_today(tmp_path):
    write_demo(str(tmp_path / "one"))
    write_demo(str(tmp_path / "another folder"))
    assert contents(tmp_path / "one") == contents(tmp_path / "another folder")
    today = dt.datetime.now(dt.UTC).date()
    assert len(list(tmp_path.glob(f"one/models/*/predictions/*{today}.csv"))) == 2


@pytest.mark.parametrize("own", ["settings.toml", "README.txt", "models/mine/etalons/main.csv"])
def test_the_demo_leaves_a_users_files_alone(tmp_path, own):
    (tmp_path / own).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / own).write_text("mine")
    with pytest.raises(InputError, match="overwrites nothing"):
        write_demo(str(tmp_path))
    assert contents(tmp_path) == {Path(own): b"mine"}


def test_a_file_is_no_place_for_the_demo(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        write_demo(str(tmp_path / "file"))


def test_the_first_night_shows_a_slide_and_a_missed_target(tmp_path):
    write_demo(str(tmp_path))
    night = nightly.run(nightly.Store(tmp_path))
    assert [(each.model, each.status) for each in night.standings] == [
        ("topics", "failed gate"),
        ("sentiment", "worse"),
    ]
    topics, sentiment = (
        json.loads((tmp_path / each.record.folder / "result.json").read_bytes()) for each in night.standings
    )
    assert set(history(tmp_path, "sentiment")["verdict"].dropna()) == {"no_clear_change"}
    assert [(alarm["kind"], alarm["against"]) for alarm in sentiment["alarms"]] == [("overall", "best")]
    assert [(target["met"], target["proven"]) for target in topics["targets"]] == [
        (False, False),
        (True, True),
        (True, False),
    ]
    assert topics["alarms"][0]["name"] == "Returns"
    (shares,) = (record for record in night.records if record.traffic)
    traffic = json.loads((tmp_path / shares.folder / "result.json").read_bytes())["traffic"]
    (packaging,) = (share for share in traffic["shares"] if share["name"] == "Packaging")
    assert packaging["counted"] < packaging["interval"][0] and len(traffic["groups"]) == 4
    assert all("synthetic" in result["etalon_title"] for result in (topics, sentiment))
    assert len(list(tmp_path.glob("outbox/*.eml"))) == 1


def test_the_demo_store_waits_for_a_half_written_file_but_not_for_its_own(tmp_path):
    write_demo(str(tmp_path))
    assert "settle_seconds" not in (tmp_path / "settings.toml").read_text()
    assert max(file.stat().st_mtime for file in tmp_path.rglob("*.csv")) < time.time() - 5
