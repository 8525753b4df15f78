import dataclasses
import errno
import logging
import os
import random
import shutil
import socket
import threading
import time

import pytest

from etalon_reports import nightly
from etalon_reports.errors import InputError
from etalon_reports.mail.post import send_news
from etalon_reports.nightly import MailServer
from tests.nightly import cheap_cli
from tests.nightly.scene import BROKEN, A, B, C, attachments, body
from tests.servers import Inbox

ANN, BOB, EVE = "ann@example.org", "bob@example.org", "eve@example.org"
VARIABLE = "ETALON_REPORTS_SMTP_URL"


@pytest.fixture
def two_models(scene):
    """Ann gets every model, Bob only the shop, Eve only the other."""
    scene.settings(f'recipients = ["{ANN}"]', model=None)
    scene.settings(f'recipients = ["{BOB}", "{ANN.upper()}"]')
    scene.settings(f'recipients = ["{EVE}"]', model="payroll")
    scene.etalon(model="payroll")
    scene.predict(B, model="payroll")
    scene.predict(C)
    return scene


@pytest.mark.parametrize("scheme", ["smtp", "smtps", "smtp+plain"])
def test_mail_is_sent_once_and_its_delivery_recorded(anywhere, smtp, scheme, caplog):
    caplog.set_level(logging.DEBUG, "etalon_reports")
    inbox = smtp(scheme, login=scheme != "smtp+plain")
    anywhere.settings(f'recipients = ["{ANN}"]')
    night = anywhere.night(C)
    assert not night.failed and not anywhere.run().deliveries and not anywhere.outbox()
    (mail,) = inbox.to(ANN)
    assert list(attachments(mail).values()) == [
        anywhere.read(anywhere.history()[0]["folder"] + "/report.pdf")
    ]
    state = b"".join(anywhere.fs.cat(anywhere.fs.find(f"{anywhere.root}/state")).values()).decode()
    assert mail["Message-ID"] in state and "delivered_at" in state
    assert "s3cret" not in state + caplog.text + night.account() + repr(MailServer.from_environment())


def test_a_recipient_sees_only_the_models_that_name_them(two_models, smtp):
    inbox = smtp()
    two_models.run()
    assert len(inbox.mails) == 3
    assert [len(attachments(inbox.to(address)[0])) for address in (ANN, BOB, EVE)] == [2, 1, 1]
    for address, hidden in ((BOB, ("payroll", EVE, ANN)), (EVE, ("shop", BOB, ANN))):
        (mail,) = inbox.to(address)
        seen = str(mail.items()) + body(mail) + body(mail, "html") + str(attachments(mail))
        assert not [word for word in hidden if word in seen]
    two_models.night(A)
    assert [len(inbox.to(address)) for address in (ANN, BOB, EVE)] == [2, 2, 1]
    assert list(attachments(inbox.to(ANN)[1])) == ["shop_main_2026-03-11.pdf"]


def test_a_refused_recipient_is_owed_and_nobody_else_is_told_twice(two_models, smtp):
    inbox = smtp()
    inbox.refused = {BOB}
    night = two_models.run()
    assert night.failed and night.mail_owed and "550 no such user" in night.account()
    inbox.refused = set()
    assert not two_models.run().failed
    assert [len(inbox.to(address)) for address in (ANN, BOB, EVE)] == [1, 1, 1]


def test_news_with_no_recipient_goes_to_the_outbox(two_models, smtp):
    inbox = smtp()
    two_models.settings("", model=None)
    two_models.settings("", model="payroll")
    two_models.run()
    (mail,) = two_models.outbox()
    assert list(attachments(mail)) == ["payroll_main_2026-03-10.pdf"] and len(inbox.mails) == 2


def test_those_last_named_hear_that_the_settings_broke(two_models, smtp):
    inbox = smtp()
    two_models.run()
    two_models.settings("recipients = [")
    two_models.run()
    assert (
        inbox.to(BOB)[-1]["Subject"].startswith("Etalon 11 Mar: 1 failed – shop: ")
        and len(inbox.to(EVE)) == 1
    )


@pytest.mark.parametrize(
    ("server", "edit", "cause"),
    [
        ({"scheme": "smtp", "trusted": False}, ("", ""), "certificate verify failed"),
        ({"scheme": "smtps", "name": "other.example.org"}, ("", ""), "certificate verify failed"),
        ({"scheme": "smtp+plain"}, ("+plain", ""), "STARTTLS"),
        ({"scheme": "smtp", "login": True}, ("s3cret", "s3cret-wrong"), "the login was refused"),
        ({"scheme": "smtp", "login": True}, ("s3cret", "s3cret%C3%A9"), "must be ASCII"),
    ],
)
def test_nothing_is_sent_to_a_server_that_is_not_sound(two_models, smtp, monkeypatch, server, edit, cause):
    inbox = smtp(**server)
    monkeypatch.setenv(VARIABLE, inbox.url.replace(*edit))
    night = two_models.run()
    assert night.mail_owed and cause in night.account() and "s3cret" not in night.account()
    assert not inbox.mails and len(two_models.history()) == 2


def test_a_stalled_server_is_waited_for_once(two_models):
    two_models.run()
    two_models.settings("min_weighted_f1 = 0.99\nrecipients = 'new@example.org'", model=None)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server = MailServer("127.0.0.1", silent.getsockname()[1], "plain", timeout=0.3)
        night = nightly.deliver(two_models.store, server=server)
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert ["timed out" in delivery.error for delivery in night.deliveries] == [True] * 4


@pytest.mark.parametrize(("limit", "attached"), [("advertised", 1), ("setting", 1), ("unannounced", 0)])
def test_past_the_size_limit_the_mail_says_where_the_pdfs_are(two_models, smtp, monkeypatch, limit, attached):
    # Two of these fit 250 kB before base64, but not after.
    monkeypatch.setattr(cheap_cli, "draw_pdf", lambda result: random.Random(1).randbytes(100_000))
    inbox = smtp(data_size_limit=250_000) if limit == "advertised" else smtp()
    inbox.largest = 250_000
    if limit == "setting":
        two_models.settings(f'recipients = ["{ANN}"]\nmax_mail_mb = 0.25', model=None)
    assert not two_models.run().failed
    (mail,) = inbox.to(ANN)
    assert len(attachments(mail)) == attached
    assert two_models.history(model="shop")[0]["folder"] in body(mail)


def test_the_same_news_keeps_its_message_id_and_other_news_does_not(scene, smtp):
    inbox = smtp()
    scene.settings(f'recipients = ["{ANN}"]')
    scene.night(C)
    # As after a kill between the server's "accepted" and our note of it.
    next(scene.path("state/mail").glob("*/told.json")).unlink()
    scene.run()
    for gate in (0.99, 0.5, 0.99):
        scene.settings(f'recipients = ["{ANN}"]\nmin_weighted_f1 = {gate}')
        scene.run()
    first, again, *later = (mail["Message-ID"] for mail in inbox.to(ANN))
    assert first == again and len({first, *later}) == 4


def test_two_runs_at_once_send_one_mail(scene, smtp):
    inbox = smtp()
    scene.settings(f'recipients = ["{ANN}"]')
    scene.predict(C)
    nightly.score_model(scene.store, "shop")
    runs = [threading.Thread(target=nightly.deliver, args=[scene.store]) for _ in range(2)]
    for step in ("start", "join"):
        for run in runs:
            getattr(run, step)()
    assert len(inbox.mails) == 1


def test_the_turn_of_a_killed_run_lapses(scene, smtp, monkeypatch):
    inbox = smtp()
    monkeypatch.setenv(VARIABLE, f"{inbox.url}?timeout=1&from=reports@example.org")
    scene.settings(f'recipients = ["{ANN}"]')
    scene.night(C)
    next(scene.path("state/mail").iterdir()).joinpath("sending").touch()
    started = time.monotonic()
    assert not scene.night(A).mail_owed and time.monotonic() - started > 1
    assert [mail["From"] for mail in inbox.to(ANN)] == ["reports@example.org"] * 2


def test_a_backfill_is_one_mail_that_lists_every_regression(scene):
    for day, wrong in enumerate((2, A, C, 9, 3), start=1):
        scene.predict(wrong, f"2026-03-0{day}.csv")
    scene.run()
    (mail,) = scene.outbox()
    assert [line.split()[1] for line in body(mail).splitlines() if "Also:" in line] == [
        *("2026-03-02.csv", "2026-03-04.csv")
    ]
    assert list(attachments(mail)) == ["shop_main_2026-03-05.pdf"]


def test_names_stay_text(scene):
    model = 'Ünï <u>"x"\nBcc: eve@example.org'
    scene.etalon(model=model)
    for name, wrong in (("<s>1.csv", C), ("<s>2.csv", A), ("<s>3.csv", BROKEN), ("<s>4.csv", B)):
        scene.predict(wrong, name, model)
    scene.run()
    (mail,) = scene.outbox()
    assert mail["Bcc"] is None and list(attachments(mail)) == [
        "Ünï_u_x_Bcc_eve_example.org_main_2026-03-10.pdf"
    ]
    page = body(mail, "html")
    assert "<s>" not in page and "<u>" not in page and "&lt;s&gt;2.csv" in page and "<s>2.csv" in body(mail)


def test_a_url_names_the_server():
    server = MailServer.from_url("smtps://me%40example.org:a%2Fb@mail.example.org")
    assert server == MailServer("mail.example.org", 465, "tls", "me@example.org", "a/b")
    assert server.from_address == "me@example.org"
    assert MailServer.from_url("smtp://host?from=a+b@example.org").sender == "a+b@example.org"


@pytest.mark.parametrize(
    "url",
    [
        "http://host",
        "smtp://",
        f"smtp://me:{Inbox.PASSWORD}@host",
        "smtp://me:s3cret@host:x",
        "smtp://h?tls=0",
    ],
)
def test_a_bad_url_is_not_repeated(url):
    with pytest.raises(InputError, match="must read smtp://") as caught:
        MailServer.from_url(url)
    assert "s3cret" not in str(caught.value)


def test_an_etalons_recipient_sees_only_that_series(scene):
    scene.etalon("internal.csv", n=100)
    scene.settings(f'recipients = "{ANN}"\n[etalons.main]\nrecipients = "{BOB}"\ntitle = "Spring"')
    scene.night(C)
    mails = {mail["To"]: body(mail) for mail in scene.outbox()}
    assert "internal" in mails[ANN] and "internal" not in mails[BOB] and "main “Spring”" in mails[BOB]


def test_a_slower_run_does_not_tell_old_records_again(scene):
    slower = scene.night(C).standings
    scene.night(C, slip=19)
    assert send_news(scene.store, slower, None) == []


def test_an_archive_begun_afresh_is_news(scene):
    scene.night(C)
    shutil.rmtree(scene.path("archive"))
    scene.run()
    assert [len(attachments(mail)) for mail in scene.outbox()] == [1, 1]


@pytest.mark.parametrize("address", ["a@[", "=?utf-8?q?x=0A?=@b", "a@b, c@d"])
def test_an_address_that_no_header_can_hold_is_a_broken_setting(scene, address):
    scene.settings(f'recipients = "{address}"')
    assert "write one plain address" in scene.night(C).account()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_the_recipients_hear_that_the_store_cannot_be_written(two_models, smtp, monkeypatch, code):
    inbox = smtp("smtp", login=True)
    two_models.run()
    two_models.predict(A)

    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("etalon_reports.storage._write_locally", refuse)
    night = two_models.run()
    assert night.failed and not night.mail_owed and "may be sent again" in night.account()
    mail = inbox.to(BOB)[-1]
    assert "1 failed – shop" in mail["Subject"] and os.strerror(code) in body(mail)
    assert two_models.location in body(mail) and "payroll" not in body(mail)


def test_models_whose_names_differ_only_in_signs_attach_under_two_names(scene):
    for model in ("C#", "C++"):
        scene.etalon(model=model)
        scene.predict(C, model=model)
    scene.run()
    assert sorted(attachments(scene.outbox()[0])) == ["C__main_2026-03-10.pdf", "C__main_2026-03-10_2.pdf"]


def test_a_long_mail_stays_under_the_size_at_which_gmail_clips(scene):
    (standing,) = scene.night(C).standings
    send_news(scene.store, [dataclasses.replace(standing, model=f"model-{i}") for i in range(300)], None)
    page = max((body(mail, "html") for mail in scene.outbox()), key=len)
    assert "model-299/main" in page and len(page.encode()) < 90_000


def test_a_row_links_to_its_report_and_an_old_one_is_attached_while_it_needs_attention(scene):
    scene.settings('archive_url = "https://reports.example.org/etalon/"')
    scene.night(C)
    assert "Look at" not in body(scene.outbox()[0])
    scene.settings('archive_url = "https://reports.example.org/etalon/"\nmin_weighted_f1 = 0.99')
    scene.run()
    mail, folder = scene.outbox()[1], scene.history()[0]["folder"].removeprefix("archive/")
    assert f'href="https://reports.example.org/etalon/{folder}/report.pdf"' in body(mail, "html")
    assert list(attachments(mail)) == ["shop_main_2026-03-10.pdf"] and "Look at" in body(mail)
    assert mail["Subject"].endswith("shop: Weighted F1 is 95.0%; the gate asks for 99%.")
