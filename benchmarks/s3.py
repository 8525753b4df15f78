"""A quiet night on an S3 server on loopback, with its downloads counted."""

import logging
import os
from unittest.mock import patch

import s3fs
from moto.server import ThreadedMotoServer

from benchmarks.archives import archived
from benchmarks.measure import Cost, Failed, measure, race
from benchmarks.places import OURS

STORE = "s3://etalon/store"


class _Requests(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append(record.getMessage())

    def downloads(self) -> int:
        """Of the users' tables and their archived copies, since the last call."""
        lines, self.lines = self.lines, []
        gets = [line for line in lines if "GET /etalon/store/" in line]
        return sum(".csv " in line or "/archive/inputs/" in line for line in gets)


def quiet_night(repeats: int) -> tuple[Cost, int]:
    requests, log = _Requests(), logging.getLogger("werkzeug")
    log.addHandler(requests)
    log.setLevel(logging.INFO)
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "FSSPEC_"))
    }
    environment |= {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    try:
        with patch.dict(os.environ, environment, clear=True):
            s3 = s3fs.S3FileSystem()
            s3.mkdir("etalon")
            s3.put(f"{archived(50)}/", f"{STORE}/", recursive=True)
            # A store that has moved is hashed once more, which also shows that the count works.
            measure(OURS, "run", STORE)
            if not requests.downloads():
                raise Failed("The first night on S3 seems to have downloaded nothing.")
            costs = race({"run": lambda: measure(OURS, "run", STORE)}, repeats)
    finally:
        server.stop()
    return costs["run"], requests.downloads()
