"""Mail through servers that are slow or strict. Each needs STARTTLS and a login."""

import random
import threading
from base64 import b64encode

import pytest

from etalon_reports import nightly
from etalon_reports.errors import StoreError
from etalon_reports.mail.post import send_news
from etalon_reports.mail.server import VARIABLE, MailServer
from tests.nightly import cheap_cli
from tests.nightly.scene import A, C, attachments

ANN, BOB = "ann@example.org", "bob@example.org"


@pytest.fixture
def inbox(scene, smtp):
    scene.settings(f'recipients = ["{ANN}", "{BOB}"]')
    return smtp("smtp", login=True, enable_SMTPUTF8=False)


def test_a_server_that_is_slow_to_accept_gives_one_copy_each_even_to_two_runs(scene, inbox, monkeypatch):
    monkeypatch.setenv(VARIABLE, f"{inbox.url}?timeout=1")
    inbox.delay = 2
    scene.predict(C)
    nightly.score_model(scene.store, "shop")
    other = threading.Thread(target=nightly.deliver, args=[scene.store])
    other.start()
    assert not nightly.deliver(scene.store).mail_owed
    other.join()
    assert not scene.run().deliveries
    assert [len(inbox.to(address)) for address in (ANN, BOB)] == [1, 1]


def test_the_servers_reason_for_refusing_a_login_is_shown_without_credentials(scene, inbox):
    reason = "535 5.7.139 Authentication unsuccessful, basic authentication is disabled."
    sent = [b64encode(text.encode()).decode() for text in (inbox.PASSWORD, f"\0robot\0{inbox.PASSWORD}")]
    inbox.login_refusal = " ".join([reason, "robot", inbox.PASSWORD, *sent])
    night = scene.night(C)
    assert night.mail_owed and f"the login was refused: {reason} *** *** *** ***" in night.account()


@pytest.mark.parametrize(
    ("reply", "at_rcpt"),
    [("552 5.2.3 too large", True), ("554 5.3.4 too large", False), ("550 5.2.3 too large", False)],
)
def test_mail_that_is_too_large_goes_without_its_pdfs(scene, inbox, monkeypatch, reply, at_rcpt):
    monkeypatch.setattr(cheap_cli, "draw_pdf", lambda result: random.Random(1).randbytes(100_000))
    inbox.largest, inbox.too_large, inbox.too_large_at_rcpt = 100_000, reply, at_rcpt
    assert not scene.night(C).mail_owed
    assert [attachments(mail) for mail in inbox.to(ANN) + inbox.to(BOB)] == [{}, {}]


@pytest.mark.parametrize(
    ("domain", "sent"),
    [("münchen.example", "xn--mnchen-3ya.example"), ("straße.example", "xn--strae-oqa.example")],
)
def test_an_international_domain_needs_no_smtputf8(scene, inbox, monkeypatch, domain, sent):
    monkeypatch.setenv(VARIABLE, f"{inbox.url}?from=reports@{domain}")
    scene.settings(f'recipients = "ann@{domain}"')
    assert not scene.night(C).mail_owed
    (mail,) = inbox.to(f"ann@{sent}")
    assert (mail["To"], mail["From"]) == (f"ann@{sent}", f"reports@{sent}")


def test_an_international_name_stays_owed_without_smtputf8_and_holds_up_nobody(scene, inbox):
    scene.settings(f'recipients = ["jürgen@example.org", "{ANN}"]')
    night = scene.night(C)
    assert night.mail_owed and "SMTPUTF8" in night.account() and len(inbox.to(ANN)) == 1


def test_mail_goes_though_the_store_cannot_be_written(scene, inbox, monkeypatch):
    def full(path, *_):
        raise StoreError(f"{path} cannot be written: No space left on device.")

    scene.etalon(model="unnamed")  # its news goes to the outbox
    scene.predict(A)
    standings = scene.run().standings
    for ledger in scene.path("state/mail").glob("*/told.json"):
        ledger.unlink()
    store = scene.store
    for name in ("create", "replace", "delete"):
        monkeypatch.setattr(store, name, full)
    deliveries = {each.recipient: each for each in send_news(store, standings, MailServer.from_environment())}
    assert [len(inbox.to(address)) for address in (ANN, BOB)] == [2, 2]
    assert deliveries[ANN].error is None and "told.json cannot be written" in deliveries[ANN].unrecorded
    assert "outbox/" in deliveries[None].error
