"""Real S3, SMTP and HTTP servers on loopback."""

import asyncio
import email
import email.policy
import http.server
import json
import logging
import socket
import ssl
import threading
import uuid
from contextlib import suppress
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def s3_server():
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    app, lock, requests = DomainDispatcherApplication(create_backend_app), threading.Lock(), []

    faults = []

    def one_at_a_time(environ, start_response):
        for fault in faults:
            if (reply := fault(environ, start_response)) is not None:
                return reply
        # S3 checks If-None-Match and writes in one step; moto needs a lock to do the same.
        with lock:
            requests.append((environ["REQUEST_METHOD"], environ["PATH_INFO"]))
            return list(app(environ, start_response))

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, one_at_a_time, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield SimpleNamespace(endpoint=f"http://127.0.0.1:{server.port}", requests=requests, faults=faults)
    server.shutdown()


@pytest.fixture
def s3(s3_server, monkeypatch):
    """An empty bucket: its `url`, an `fs` for it, and the `requests` made. Child processes find it too.

    Each function in `faults` sees a request first, as a WSGI application, and returns None to pass it on.
    """
    import s3fs

    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ENDPOINT_URL", s3_server.endpoint)
    fs, bucket = s3fs.S3FileSystem(use_listings_cache=False), uuid.uuid4().hex
    fs.mkdir(bucket)
    yield SimpleNamespace(url=f"s3://{bucket}", fs=fs, **vars(s3_server))
    s3_server.faults.clear()


@pytest.fixture
def web(monkeypatch):
    """web(answer) starts a server that calls `answer(handler)` for each GET or POST, and returns its URL."""
    for name in ("http_proxy", "no_proxy", "HTTP_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    servers = []

    def start(answer):
        methods = {"do_GET": answer, "do_POST": answer, "log_message": lambda *_: None}
        handler = type("Handler", (http.server.BaseHTTPRequestHandler,), methods)
        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=servers[-1].serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def json_server(web):
    """json_server(answer) has a `url`, and keeps the `bodies` and `headers` that were posted to it.

    `answer(body)` gives the JSON to send, or (status, headers), or None to hang up. It can be replaced.
    """

    def start(answer):
        server = SimpleNamespace(answer=answer, bodies=[], headers=[])

        def handle(request):
            body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
            server.bodies.append(body)
            server.headers.append(request.headers)
            if (reply := server.answer(body)) is None:
                return
            # A refusal quotes the request, as many servers' do.
            status, headers, content = (*reply, body) if isinstance(reply, tuple) else (200, {}, reply)
            with suppress(ConnectionError):
                request.send_response(status)
                for name, value in headers.items():
                    request.send_header(name, value)
                request.end_headers()
                request.wfile.write(json.dumps(content).encode())

        server.url = web(handle)
        return server

    return start


@pytest.fixture
def no_back_off(monkeypatch):
    from etalon_reports.calling import endpoint

    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Inbox:
    """What an SMTP server received."""

    PASSWORD = "p@ss/w0rd#s3cret"

    def __init__(self):
        self.url = ""
        self.mails = []  # (recipients, raw bytes)
        self.refused = set()
        self.largest = None  # refuses larger mail without having said so
        self.too_large = "552 too large"
        self.too_large_at_rcpt = False  # by the size that MAIL declared, as Exim and Postfix can
        self.delay = 0  # seconds between keeping a mail and saying so
        self.login_refusal = None

    def to(self, address):
        found = (raw for recipients, raw in self.mails if address in recipients)
        return [email.message_from_bytes(raw, policy=email.policy.default) for raw in found]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 no such user"
        declared = [int(each[5:]) for each in envelope.mail_options if each.startswith("SIZE=")]
        if self.too_large_at_rcpt and declared[0] > self.largest:
            return self.too_large
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.largest and len(envelope.content) > self.largest:
            return self.too_large
        self.mails.append((envelope.rcpt_tos, envelope.content))
        await asyncio.sleep(self.delay)
        return "250 OK"


@pytest.fixture
def smtp(monkeypatch, tmp_path):
    """smtp(scheme, …) starts a server, names it in ETALON_REPORTS_SMTP_URL and returns its Inbox."""
    from urllib.parse import quote

    import trustme
    from aiosmtpd.controller import Controller
    from aiosmtpd.smtp import AuthResult

    controllers = []

    def authenticate(server, session, envelope, mechanism, given):
        if refusal := server.event_handler.login_refusal:
            return AuthResult(success=False, handled=False, message=refusal)
        right = (given.login, given.password) == (b"robot", Inbox.PASSWORD.encode())
        return AuthResult(success=right, handled=False)

    def start(scheme="smtp+plain", *, login=False, trusted=True, name="127.0.0.1", **options):
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(context)
        if trusted:
            authority.cert_pem.write_to_path(tmp_path / "authority.pem")
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        if scheme == "smtp":
            options |= {"tls_context": context, "require_starttls": True}
        if scheme == "smtps":
            options |= {"ssl_context": context, "auth_require_tls": False}
        if login:
            options |= {"authenticator": authenticate, "auth_required": scheme == "smtp"}
        inbox, port = Inbox(), free_port()
        controllers.append(Controller(inbox, "127.0.0.1", port, server_hostname="localhost", **options))
        controllers[-1].start()
        user = f"robot:{quote(Inbox.PASSWORD, safe='')}@" if login else ""
        inbox.url = f"{scheme}://{user}127.0.0.1:{port}"
        monkeypatch.setenv("ETALON_REPORTS_SMTP_URL", inbox.url)
        return inbox

    yield start
    for controller in controllers:
        controller.stop()
