"""Simulated classifiers: scores with the kinds of mistakes that real ones make."""

import math
from dataclasses import dataclass
from random import Random

from etalon_reports.demo.feedback import SENTIMENTS, TOPICS, Comment

# How strongly a comment on one topic also suggests another.
LOOKALIKES = {
    ("Billing", "Price"): 0.6,
    ("Customer support", "Staff"): 0.5,
    ("Staff", "Customer support"): 0.35,
    ("Packaging", "Delivery"): 0.6,
    ("Returns", "Delivery"): 0.3,
    ("Loyalty card", "Billing"): 0.6,
}
# How well a topic is learned, where that is under 1. Rare topics are learned less well.
LEARNED = {"Billing": 0.8, "Packaging": 0.65, "Website": 0.85, "Loyalty card": 0.6}


@dataclass(frozen=True)
class Version:
    days_ago: int
    skill: float
    lost: tuple[str, str] | None = None  # a topic that this version takes for another


def sentiment_scores(comment: Comment, version: Version) -> dict[str, float]:
    evidence = dict.fromkeys(SENTIMENTS, 0.0)
    misleading = 0.55 if comment.apparent_sentiment != comment.sentiment else 0
    evidence[comment.sentiment] += (0.7 if comment.sentiment == "Neutral" else 1) - misleading
    evidence[comment.apparent_sentiment] += misleading
    weights = {name: math.exp(logit) for name, logit in _logits(evidence, comment, version).items()}
    return {name: weight / sum(weights.values()) for name, weight in weights.items()}


def topic_scores(comment: Comment, version: Version) -> dict[str, float]:
    evidence = {
        topic: LEARNED.get(topic, 1)
        if topic in comment.topics
        else max(LOOKALIKES.get((actual, topic), 0) for actual in comment.topics)
        for topic in TOPICS
    }
    if version.lost and version.lost[0] in comment.topics:
        lost, taken_for = version.lost
        evidence |= {lost: 0.5, taken_for: 0.85}
    return {
        name: 1 / (1 + math.exp(3.6 - logit)) for name, logit in _logits(evidence, comment, version).items()
    }


def _logits(evidence: dict[str, float], comment: Comment, version: Version) -> dict[str, float]:
    # Most of the noise belongs to the text, so that versions stumble over much the same comments.
    of_text, of_version = Random(comment.text), Random(f"{version} {comment.text}")
    skill = version.skill * (0.8 if comment.channel == "Chat" else 1)
    return {
        name: skill * strength + of_text.gauss(0, 1.1) + of_version.gauss(0, 0.4)
        for name, strength in evidence.items()
    }
