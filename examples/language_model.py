"""Score a language model behind an OpenAI-style chat endpoint, whose token is in CHAT_TOKEN.

Run it as: python examples/language_model.py ETALON.csv https://HOST/v1/chat/completions MODEL
"""

import os
import sys

import requests

import etalon_reports

etalon, url, model = sys.argv[1:]
PROMPT = "Classify the hotel review as Food, Room or Staff. Answer with that one word."
HEADERS = {"Authorization": f"Bearer {os.environ['CHAT_TOKEN']}"}


def ask(text: str) -> str:
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": text}]
    reply = requests.post(url, json={"model": model, "messages": messages}, headers=HEADERS, timeout=60)
    reply.raise_for_status()
    return reply.json()["choices"][0]["message"]["content"].strip()


# With one text in a batch, a failed request loses only that text.
report = etalon_reports.evaluate(etalon, predict=lambda texts: map(ask, texts), batch_size=1, model=model)
print(report, *report.save("report", ["html", "md"]))
