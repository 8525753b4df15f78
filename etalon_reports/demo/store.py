"""The demo store's files."""

import csv
import datetime as dt
import io
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random

from etalon_reports.demo.classifiers import Version, sentiment_scores, topic_scores
from etalon_reports.demo.feedback import MAIN_TOPICS, SENTIMENTS, TOPICS, Comment, comments
from etalon_reports.errors import InputError, SetupError, public_reason, public_url
from etalon_reports.filesystems import open_url

ETALON_SIZE = 900

TEXT_FILES = {
    "README.txt": """\
A demo store for etalon-reports. Everything in it is synthetic: a program put the comments together
from stock phrases, gave them their labels and simulated the models' predictions.
""",
    "settings.toml": """\
# Defaults for every model. With no recipients, the mail goes to outbox/.
slice = "CHANNEL"
""",
    "models/sentiment/settings.toml": """\
min_weighted_f1 = 0.7

[etalons.feedback]
title = "Shop feedback by sentiment (synthetic)"
""",
    "models/topics/settings.toml": """\
multi_topic = true
threshold = 0.5
categories_count = 3
group_column = "MAIN_TOPIC"

[categories.Returns]
min_recall = 0.8

[categories.Price]
min_precision = 0.8

[categories.Website]
min_f1 = 0.8

[etalons.feedback]
title = "Shop feedback by topic (synthetic)"
""",
}
# Each is only a little weaker than the last, so the fall shows only against the best so far.
SENTIMENT_VERSIONS = [Version(7 * (5 - week), round(3.5 - 0.07 * week, 2)) for week in range(6)]
TOPIC_VERSIONS = [
    Version(21, 5.2),
    Version(14, 5.6),
    Version(7, 5.6),
    Version(0, 5.4, ("Returns", "Delivery")),
]


def write_demo(store: str) -> None:
    """Write the demo, with its newest files dated today, to a folder or URL that is not yet a store."""
    shown, a_minute_ago = public_url(store), time.time() - 60
    try:
        fs, root = open_url(store, {})
        for name in ("models", "archive", *TEXT_FILES):
            if fs.exists(f"{root}/{name}"):
                raise InputError(
                    f"{shown} already holds {name}, and the demo overwrites nothing. Name a new folder."
                )
        for path, text in _files(dt.datetime.now(dt.UTC).date()):
            file, is_local = f"{root}/{path}", "file" in fs.protocol
            if is_local:  # on S3 this would create a mistyped bucket
                fs.makedirs(file.rpartition("/")[0], exist_ok=True)
            fs.pipe_file(file, text.encode(), mode="create")
            if is_local:  # the night would wait for a file that has only just changed
                os.utime(file, (a_minute_ago, a_minute_ago))
    except ImportError as error:
        raise SetupError(f"The store {shown} needs a package that is missing. {error}.") from None
    except OSError as error:
        reason = public_reason(error, store)
        raise InputError(f"The demo cannot be written to {shown}: {reason}. Name another folder.") from None


def _files(today: dt.date) -> Iterator[tuple[str, str]]:
    """Each file's path and content."""
    yield from TEXT_FILES.items()
    random = Random(1)
    everything = comments(5 * ETALON_SIZE, random)
    # A few comments leak into the training files, as they do in life.
    etalon, training = everything[:ETALON_SIZE], everything[ETALON_SIZE - 4 :]

    def mislabel_some(label: str, labels: Sequence[str]) -> str:
        """The label or, one time in fifty, a random one. Real etalons have mistakes too."""
        return random.choice(labels) if random.random() < 0.02 else label

    labellers: dict[str, Callable[[Comment], str]] = {
        "sentiment": lambda comment: mislabel_some(comment.sentiment, SENTIMENTS),
        "topics": lambda comment: " | ".join(
            dict.fromkeys(mislabel_some(topic, TOPICS) for topic in comment.topics)
        ),
    }
    for model, label in labellers.items():
        for path, part in (("etalons/feedback.csv", etalon), ("training/training.csv", training)):
            header, rows = ["CATEGORY", "TEXT", "CHANNEL"], [[label(c), c.text, c.channel] for c in part]
            if model == "topics":
                header.append("MAIN_TOPIC")
                rows = [
                    [*row, " | ".join(MAIN_TOPICS[topic] for topic in row[0].split(" | "))] for row in rows
                ]
            yield f"models/{model}/{path}", _csv(header, rows)

    for model, names, versions, classify in (
        ("sentiment", SENTIMENTS, SENTIMENT_VERSIONS, sentiment_scores),
        ("topics", TOPICS, TOPIC_VERSIONS, topic_scores),
    ):
        for version in versions:
            scored = ([c.text, *(f"{score:.4f}" for score in classify(c, version).values())] for c in etalon)
            date = today - dt.timedelta(version.days_ago)
            yield f"models/{model}/predictions/{model}-{date}.csv", _csv(["TEXT", *names], scored)
    yield f"models/topics/traffic/month-to-{today - dt.timedelta(2)}.csv", _traffic(random)


def _traffic(random: Random) -> str:
    """A month of production, in which far more customers wrote about packaging than the etalon has it."""
    month = [c for c in comments(8000, random) if "Packaging" in c.topics or random.random() < 0.45]
    rows = (
        [c.text, *(f"{score:.3f}" for score in topic_scores(c, TOPIC_VERSIONS[-2]).values())] for c in month
    )
    return _csv(["TEXT", *TOPICS], rows)


def _csv(header: list[str], rows: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()
