"""A model that takes next to no time, as a function and behind a URL. Its answers are guesses."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from threading import Thread

FUNCTION = "benchmarks.model:classify"
_random = Random(0)
_GUESSES = [{f"customer_topic_{code:03}": _random.random() for code in range(77)} for _ in range(500)]


def classify(texts: list[str]) -> list[dict[str, float]]:
    """A score for every category, for each text."""
    return [dict(_GUESSES[zlib.crc32(text.encode()) % len(_GUESSES)]) for text in texts]


class _Handler(BaseHTTPRequestHandler):
    """Answers with each text's five best labels, as Hugging Face's servers do."""

    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["inputs"]
        answers = [
            [
                {"label": label, "score": scores[label]}
                for label in sorted(scores, key=scores.__getitem__)[-5:]
            ]
            for scores in classify(texts)
        ]
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps(answers).encode())


@contextmanager
def served() -> Iterator[str]:
    """Serve the model on loopback, and give its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
