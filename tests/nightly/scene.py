"""A small synthetic store to play nights in. A, B and C are predictions, from worst to best."""

import datetime as dt
import email
import email.policy
import json
import os
import subprocess
import sys
from pathlib import Path

import fsspec
import pytest

from etalon_reports import nightly
from etalon_reports.archive import clock, history
from etalon_reports.archive.audit import audit

CATEGORIES = ("Delivery", "Price", "Quality", "Staff")
# How many of every twenty verbatims each gets wrong.
A, B, C = 10, 5, 1
BROKEN = b"NOTHING,USEFUL\n1,2\n"
SECRET = "private remark"


def verbatims(n=200, topic="shop"):
    return [(f"{SECRET} {i} on the {topic}", CATEGORIES[i // 20 % 4]) for i in range(n)]


def table(rows):
    return ("TEXT,CATEGORY\n" + "".join(f"{text},{category}\n" for text, category in rows)).encode()


def answers(wrong, n=200, topic="shop", slip=None):
    """`slip` is one more verbatim to get wrong, which makes the content differ."""
    return [
        (text, CATEGORIES[CATEGORIES.index(category) - 1] if i % 20 < wrong or i == slip else category)
        for i, (text, category) in enumerate(verbatims(n, topic))
    ]


class Scene:
    def __init__(self, location, today=dt.date(2026, 3, 10)):
        self.location, self.today = str(location), today
        self.fs, self.root = fsspec.url_to_fs(self.location, use_listings_cache=False)
        self._writes = 0

    def now(self):
        return dt.datetime.combine(self.today, dt.time(2), dt.UTC)

    def wait(self, days=1):
        self.today += dt.timedelta(days)

    def path(self, relative=""):
        return Path(self.root, relative)

    def write(self, relative, content):
        self.fs.pipe_file(self._made(relative), content.encode() if isinstance(content, str) else content)
        self.touch(relative)

    def touch(self, relative):
        if "://" not in self.location:
            self._writes += 1
            moment = self.now().timestamp() - 3600 + self._writes
            os.utime(self.path(relative), (moment, moment))

    def _made(self, relative):
        if "://" not in self.location:
            self.path(relative).parent.mkdir(parents=True, exist_ok=True)
        return f"{self.root}/{relative}"

    def read(self, relative):
        return self.fs.cat_file(f"{self.root}/{relative}")

    def etalon(self, name="main.csv", model="shop", **shape):
        self.write(f"models/{model}/etalons/{name}", table(verbatims(**shape)))

    def predict(self, wrong, name=None, model="shop", **shape):
        content = wrong if isinstance(wrong, bytes) else table(answers(wrong, **shape))
        self.write(f"models/{model}/predictions/{name or f'{self.today}.csv'}", content)

    def settings(self, text, model="shop"):
        self.write(f"models/{model}/settings.toml" if model else "settings.toml", text)

    @property
    def store(self):
        return nightly.Store(self.location)

    def run(self):
        """One night; the next day then begins."""
        night = nightly.run(self.store)
        self.wait()
        return night

    def night(self, wrong, name=None, **shape):
        self.predict(wrong, name, **shape)
        return self.run()

    def history(self, **filters):
        return history.rows(self.store, **filters)

    def result(self, index=-1):
        return json.loads(self.read(self.history()[index]["folder"] + "/result.json"))

    def manifest(self, index=-1):
        return json.loads(self.read(self.history()[index]["folder"] + "/manifest.json"))

    def audit(self, **options):
        return audit(self.store, **options)

    def outbox(self):
        paths = sorted(self.fs.glob(f"{self.root}/outbox/*.eml"))
        return [
            email.message_from_bytes(self.fs.cat_file(path), policy=email.policy.default) for path in paths
        ]

    def command(self, name, *arguments):
        return subprocess.run(
            command_line(name, self.location, *arguments), capture_output=True, text=True, input=""
        )


def command_line(*arguments):
    """The real command line, with only the PDF made cheap."""
    return [sys.executable, str(Path(__file__).with_name("cheap_cli.py")), *map(str, arguments)]


def statuses(night):
    return {standing.key: standing.status for standing in night.standings}


def status(night):
    (only,) = night.standings
    return only.status


def body(mail, kind="plain"):
    return mail.get_body((kind,)).get_content()


def attachments(mail):
    return {part.get_filename(): part.get_content() for part in mail.iter_attachments()}


@pytest.fixture
def cheap_pdf(monkeypatch):
    from tests.nightly import cheap_cli

    monkeypatch.setitem(sys.modules, "etalon_reports.report.pdf", cheap_cli)


@pytest.fixture
def stage(monkeypatch):
    """stage(location) is a store with one etalon, whose calendar the product follows."""
    for name in ("SMTP_URL", "NOTIFY_URL", "PREDICTORS"):
        monkeypatch.delenv(f"ETALON_REPORTS_{name}", raising=False)

    def make(location):
        made = Scene(location)
        monkeypatch.setattr(clock, "now", made.now)
        made.etalon()
        return made

    return make


@pytest.fixture
def scene(stage, tmp_path, cheap_pdf):
    return stage(tmp_path / "store")


@pytest.fixture(params=["disk", "s3"])
def anywhere(request, stage, tmp_path, cheap_pdf):
    return stage(
        tmp_path / "store" if request.param == "disk" else request.getfixturevalue("s3").url + "/store"
    )
