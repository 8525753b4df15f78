import logging
import sys

import pytest

from tests.nightly.scene import SECRET, A, C


@pytest.fixture
def hooks(scene, json_server, monkeypatch):
    servers = [json_server(lambda _: {}) for _ in range(2)]
    urls = [f"{server.url.replace('http://', 'json://ann:s3cret@')}/s3cret" for server in servers]
    monkeypatch.setenv("ETALON_REPORTS_NOTIFY_URL", ", ".join(urls))
    return servers


def test_news_goes_once_and_is_owed_to_the_chat_that_failed(scene, hooks, caplog):
    caplog.set_level(logging.DEBUG)
    steady, shaky = hooks
    scene.settings('archive_url = "https://reports.example.org"')
    scene.night(C)
    shaky.answer = lambda _: (500, {})
    night = scene.night(A)
    assert night.failed
    assert "still owed, and the next run sends it: URL 2 of" in night.account()
    shaky.answer, shaky.bodies = lambda _: {}, []
    assert [scene.run().failed for _ in range(2)] == [False, False]
    assert (len(steady.bodies), len(shaky.bodies), len(scene.outbox())) == (2, 1, 2)
    told = shaky.bodies[0]
    assert "1 worse" in told["title"]
    assert "WORSE: shop, etalon main" in told["message"]
    assert "https://reports.example.org/models/shop/records/000002" in told["message"]
    assert SECRET not in str(told)
    files = b"".join(path.read_bytes() for path in scene.path().rglob("*") if path.is_file())
    assert "s3cret" not in night.account() + caplog.text + files.decode("latin-1")


def test_a_name_calls_nobody(scene, hooks):
    scene.etalon(model="<!channel> @everyone [a](b)")
    scene.run()
    message = hooks[0].bodies[0]["message"]
    assert [word for word in ("<!", "@everyone", "](", "everyone") if word in message] == ["everyone"]


def test_a_url_of_no_known_kind_and_a_missing_package(scene, monkeypatch):
    monkeypatch.setenv("ETALON_REPORTS_NOTIFY_URL", "s3cret://s3cret")
    account = scene.night(C).account()
    assert ("cannot use URL 1" in account, "s3cret" in account) == (True, False)
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert "its chat extra" in scene.run().account()


def test_news_of_traffic_links_to_the_shares(scene, hooks):
    scene.night(C)
    scene.write("models/shop/traffic/week.csv", "PREDICTED\n" + "Price\n" * 700 + "Staff\n" * 300)
    (record,) = scene.run().records
    assert f"{record.folder}/report.pdf" in hooks[0].bodies[-1]["message"].rpartition("week.csv: ")[2]
