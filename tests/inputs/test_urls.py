"""Inputs fetched from real servers on loopback."""

import time
import traceback
from contextlib import suppress

import aiohttp
import pytest

from etalon_reports.errors import InputError
from etalon_reports.inputs import limits, source
from etalon_reports.inputs.source import Source
from tests.servers import free_port


def fetch(url):
    with Source(url).local() as path:
        return path.read_bytes()


def refusal(base):
    """The message for a file under `base`, whose URL is full of secrets."""
    url = base.replace("://", "://me:s3cret@") + "/s3cret/e.csv?sig=s3cret"
    with pytest.raises(InputError) as caught:
        fetch(url)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def drip(content, pause=0.0, length=None):
    def answer(request):
        request.send_response(200)
        if length:
            request.send_header("Content-Length", length)
        request.end_headers()
        with suppress(ConnectionError):
            for byte in content:
                time.sleep(pause)
                request.wfile.write(bytes([byte]))

    return answer


@pytest.mark.parametrize(
    ("status", "cause"),
    [(401, "401 Unauthorized"), (404, "no such file"), (405, "405 Method"), (503, "503 Service Unavailable")],
)
def test_a_refusal_gives_its_cause(web, status, cause):
    message = refusal(web(lambda request: request.send_error(status)))
    assert message.startswith("e.csv could not be fetched: ") and cause in message


def test_a_refused_connection():
    assert "the connection was refused" in refusal(f"http://127.0.0.1:{free_port()}")


def test_a_download_that_is_cut_short(web):
    assert "cut short" in refusal(web(drip(b"abc", length=10)))


def test_only_silence_ends_a_download(web, monkeypatch):
    monkeypatch.setattr(aiohttp.client, "DEFAULT_TIMEOUT", aiohttp.ClientTimeout(total=0.1))
    monkeypatch.setattr(source, "_SILENCE_SECONDS", 1)
    assert fetch(web(drip(b"a" * 15, pause=0.1)) + "/e.csv") == b"a" * 15
    assert "does not answer" in refusal(web(drip(b"a", pause=3)))


@pytest.mark.parametrize("length", [None, 100])
def test_the_size_limit_holds_whether_or_not_the_size_is_announced(web, monkeypatch, length):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    assert "which is the limit" in refusal(web(drip(b"a" * 100, length=length)))


def test_the_proxy_is_used_unless_the_host_is_exempt(web, monkeypatch):
    url = web(drip(b"direct")) + "/e.csv"
    monkeypatch.setenv("HTTP_PROXY", web(drip(b"by proxy")))
    assert fetch(url) == b"by proxy"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert fetch(url) == b"direct"


def test_s3(s3):
    s3.fs.pipe_file(f"{s3.url}/e.csv", b"content")
    assert fetch(f"{s3.url}/e.csv") == b"content"
    assert "cannot hold credentials" in refusal(s3.url)
    with pytest.raises(InputError, match="no such file"):
        fetch(f"{s3.url}/gone.csv")
