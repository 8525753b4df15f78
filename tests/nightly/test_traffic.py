"""A model's traffic/ folder."""

import hashlib
import shutil

from etalon_reports import nightly
from tests.nightly.scene import BROKEN, B, C, answers, attachments, body, status

TRAFFIC = "models/shop/traffic"


def scored(rows, score):
    return "TEXT,CATEGORY,SCORE\n" + "".join(f"{text},{category},{score}\n" for text, category in rows)


def test_each_file_gets_a_record_of_its_own_and_is_not_archived(anywhere):
    scene, content = anywhere, "PREDICTED\n" + "Price\n" * 700 + "Staff\n" * 300
    scene.night(C)
    scene.night(B)
    scene.write(f"{TRAFFIC}/2026-03-10.csv", content)
    night = scene.run()
    (row,) = (row for row in scene.history() if row["traffic"])
    result = scene.result(scene.history().index(row))
    assert (row["predictions"], result["traffic"]["n"], result["traffic"]["shares"][0]["count"]) == (
        "2026-03-10.csv",
        1000,
        700,
    )
    digest = hashlib.sha256(content.encode()).hexdigest()
    assert result["files"][2]["sha256"] == digest and not scene.store.exists(f"archive/inputs/{digest}")
    assert (status(night), len(night.standings[0].series.records)) == ("worse", 2)
    mail = scene.outbox()[-1]
    assert "1,000 texts in 2026-03-10.csv" in body(mail) and "shop_main_shares_2026-03-10.pdf" in attachments(
        mail
    )
    assert not scene.run().deliveries and scene.audit(rescore=True).damage == []


def test_unlike_traffic_is_told_until_it_is_voided_and_lost_state_counts_nothing_again(scene):
    scene.write(f"{TRAFFIC}/march.csv", scored(answers(C, topic="app"), 0.5))
    assert status(scene.night(scored(answers(C), 0.9).encode())) == "OK"
    for kind in ("plain", "html"):
        assert "etalon no longer represents" in body(scene.outbox()[0], kind)
    shutil.rmtree(scene.path("state"))
    night = scene.run()
    assert not night.records and "no longer represents" in night.account()
    nightly.void(scene.store, scene.history()[-1]["folder"], by="Ann", reason="Another model's")
    night = scene.run()
    assert not night.records and "no longer represents" not in night.account()


def test_a_broken_file_fails_until_a_newer_one_is_counted(scene):
    scene.night(C)
    scene.write(f"{TRAFFIC}/one.csv", BROKEN)
    night = scene.run()
    assert status(night) == "failed" and "one.csv" in night.account()
    scene.write(f"{TRAFFIC}/two.csv", "PREDICTED\nPrice\n")
    assert status(scene.run()) == "OK"
