"""Synthetic customer feedback, put together from phrases.toml, with its true sentiment and topics."""

import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from random import Random

PHRASES = tomllib.loads((files(__package__) / "phrases.toml").read_text(encoding="utf-8"))
TOPICS: list[str] = list(PHRASES["topics"])
MAIN_TOPICS: dict[str, str] = {topic: about["main"] for topic, about in PHRASES["topics"].items()}
SENTIMENTS = ["Negative", "Neutral", "Positive"]
CHANNELS = {"Web review": 5, "Email": 3, "Chat": 2}


@dataclass(frozen=True)
class Comment:
    text: str
    channel: str
    sentiment: str
    topics: tuple[str, ...]
    apparent_sentiment: str  # what a hasty reader would take from it


def comments(count: int, random: Random) -> list[Comment]:
    """`count` comments, all with different texts."""
    found: dict[str, Comment] = {}
    while len(found) < count:
        comment = _comment(random)
        found.setdefault(comment.text, comment)
    # Short texts run out first, so the order of arrival is not a fair sample.
    return random.sample(list(found.values()), count)


def _comment(random: Random) -> Comment:
    shares = [PHRASES["topics"][topic]["share"] for topic in TOPICS]
    topics = tuple(dict.fromkeys(random.choices(TOPICS, shares, k=random.choice([1, 1, 1, 2, 2, 3]))))
    sentiment = apparent_sentiment = random.choices(SENTIMENTS, [42, 16, 42])[0]
    tones, joiner = [sentiment] * len(topics), " Also, "
    if sentiment != "Neutral" and len(topics) == 2 and random.random() < 0.25:
        apparent_sentiment = tones[0] = "Positive" if sentiment == "Negative" else "Negative"
        joiner = " That said, "
    elif sentiment == "Negative" and len(topics) == 1 and random.random() < 0.15:
        apparent_sentiment, tones = "Positive", ["tricky"]

    clauses = [random.choice(PHRASES["topics"][t][tone]) for t, tone in zip(topics, tones, strict=True)]
    words = {slot: random.choice(choices) for slot, choices in PHRASES["slots"].items()}
    first, *rest = (clause.format_map(words) + ("" if clause.endswith("?") else ".") for clause in clauses)
    text = first[0].upper() + first[1:]
    for clause, link in zip(rest, [joiner, " And "], strict=False):
        text += link + clause
    if random.random() < 0.3:
        text = f"{random.choice(PHRASES['openers']['any'])} {text}"
    if apparent_sentiment == sentiment and random.random() < 0.4:
        text = f"{text} {random.choice(PHRASES['closers'][sentiment])}"
    text = re.sub(r"\ba (?=[aeiou])", "an ", text)

    channel = random.choices(list(CHANNELS), list(CHANNELS.values()))[0]
    if channel == "Chat":
        text = text.lower().replace("'", "").rstrip(".")
    return Comment(text, channel, sentiment, topics, apparent_sentiment)
