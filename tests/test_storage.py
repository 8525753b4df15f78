import hashlib
import io
import os
import pickle
import socket
import sys
import threading
import time
import traceback
from types import SimpleNamespace

import fsspec
import pytest

from etalon_reports import filesystems
from etalon_reports.errors import InputError, SetupError, StoreError, public_url
from etalon_reports.storage import Store
from tests.servers import free_port


@pytest.fixture(params=["disk", "s3", "memory"])
def store(request, tmp_path):
    location = {"disk": str(tmp_path), "memory": f"memory://{tmp_path.name}"}.get(request.param)
    location = location or request.getfixturevalue("s3").url
    with fsspec.open(f"{location}/models/m/settings.toml", "wb") as file:
        file.write(b"# synthetic")
    return Store(location)


def test_a_file_is_created_only_once(store, tmp_path):
    (tmp_path / "source").write_bytes(b"from a file")
    assert store.create("archive/a", b"first")
    assert not store.create("archive/a", b"")
    assert not store.create("archive/a", tmp_path / "source")
    assert store.create("archive/b", tmp_path / "source")
    assert [store.read(entry.path) for entry in store.list("archive")] == [b"first", b"from a file"]


def test_what_is_missing_reads_as_nothing(store):
    assert (store.read("no/file"), store.list("no"), store.exists("no/file")) == (None, [], False)
    assert store.list("models/m/settings.toml") == []


def test_the_copy_holds_the_hashed_bytes(store):
    content, copy = bytes(range(256)) * 10_000, io.BytesIO()
    store.replace("big", content)
    assert store.hash("big", copy) == hashlib.sha256(content).hexdigest()
    assert copy.getvalue() == content


def test_the_stamp_follows_the_content(store):
    stamps = []
    for content in (b"one", b"two"):
        store.replace("folder/file", content)
        stamps += [store.list("folder")[0].stamp, store.list("folder")[0].stamp]
    assert stamps[0] == stamps[1] != stamps[2] == stamps[3]


def test_a_name_is_never_a_pattern(store):
    for name in ("a[1]*", "a1"):
        store.create(f"archive/{name}/x #?.json", name.encode())
    assert store.read("archive/a[1]*/x #?.json") == b"a[1]*"
    store.delete_folder("archive/a[1]*")
    assert [store.exists(f"archive/{name}/x #?.json") for name in ("a[1]*", "a1")] == [False, True]


def test_a_path_cannot_leave_the_store(store):
    with pytest.raises(InputError, match="leads out"):
        store.read("models/../../elsewhere")


def test_a_store_can_be_sent_to_a_worker(store):
    assert pickle.loads(pickle.dumps(store)).read("models/m/settings.toml") == b"# synthetic"


def test_a_mistyped_store_is_an_error_and_is_not_created(s3, tmp_path):
    for location in (tmp_path / "typo", tmp_path, f"{s3.url}/typo", f"{s3.url}-typo/store", f"{s3.url}-typo"):
        with pytest.raises(InputError, match="does not exist"):
            Store(location)
    assert not list(tmp_path.iterdir()) and not s3.fs.exists(f"{s3.url}-typo")


def test_an_unknown_kind_of_url_is_named_without_its_password():
    with pytest.raises(InputError, match="nosuch://host/store is neither"):
        Store("nosuch://user:secret@host/store")


def test_s3_lists_past_one_page_skips_folder_marks_and_types_its_pages(s3):
    s3.fs.pipe({f"{s3.url}/models/{number:04}": b"" for number in range(1001)})
    s3.fs.call_s3("put_object", Bucket=s3.url.removeprefix("s3://"), Key="models/", Body=b"")
    store = Store(s3.url)
    assert [entry.name for entry in store.list("models")] == [f"{number:04}" for number in range(1001)]
    store.replace("index.html", b"<p>")
    assert s3.fs.info(f"{s3.url}/index.html")["ContentType"] == "text/html"


@pytest.fixture
def bucket(s3):
    s3.fs.pipe_file(f"{s3.url}/store/models/m/predictions/old.csv", b"old")
    return Store(f"{s3.url}/store")


def refuse_writes(status, code, times=1000):
    """A fault that answers the first writes with an error of S3's."""
    left = iter(range(times))

    def fault(environ, start_response):
        if environ["REQUEST_METHOD"] != "PUT" or next(left, None) is None:
            return None
        environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        start_response(f"{status} {code}", [])
        return [f"<Error><Code>{code}</Code><Message>It says\n{code}</Message></Error>".encode()]

    return fault


def test_a_sound_store_passes_the_probe_every_time(store):
    for _ in range(2):
        store.check_writable()
    assert [entry.name for entry in store.list("state")] == ["probe.txt"]


def test_a_later_probe_is_one_request(bucket, s3):
    bucket.check_writable()
    s3.requests.clear()
    bucket.check_writable()
    assert len(s3.requests) == 1


def test_a_server_that_ignores_conditional_writes_is_refused(bucket, s3):
    def ignore(environ, _):
        environ.pop("HTTP_IF_NONE_MATCH", None)

    s3.faults.append(ignore)
    for _ in range(2):
        with pytest.raises(SetupError, match="ignores conditional writes"):
            bucket.check_writable()


def test_a_bucket_that_became_read_only_fails_the_probe(bucket, s3):
    bucket.check_writable()
    s3.faults.append(refuse_writes(403, "AccessDenied"))
    with pytest.raises(StoreError, match=f"{s3.url}/store cannot be written to: It says AccessDenied"):
        bucket.check_writable()


def test_a_full_disk_is_named_with_the_path(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "models").mkdir()
    store = Store(tmp_path)
    store.check_writable()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StoreError, match=f"^{tmp_path}/state/a cannot be written: No space left on device.$"):
        store.replace("state/a", b"a")
    with pytest.raises(StoreError, match=f"{tmp_path} cannot be written to: No space"):
        store.check_writable()


def test_a_file_in_a_folders_place_fails_the_probe(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "state").touch()
    with pytest.raises(StoreError, match="Not a directory"):
        Store(tmp_path).check_writable()


def test_a_busy_server_is_given_time(bucket, s3):
    s3.faults.append(refuse_writes(503, "SlowDown", times=4))
    assert bucket.create("archive/a", b"a")


def test_a_conflict_is_retried(bucket, s3):
    s3.faults.append(refuse_writes(409, "ConditionalRequestConflict", times=2))
    assert bucket.create("archive/a", b"a") and bucket.read("archive/a") == b"a"
    s3.faults.append(refuse_writes(409, "ConditionalRequestConflict"))
    with pytest.raises(StoreError, match=r"archive/b cannot be written: .*Conditional"):
        bucket.create("archive/b", b"b")


def test_another_servers_wording_of_it_exists(bucket, s3):
    s3.faults.append(refuse_writes(412, "PreconditionFailed"))
    assert not bucket.create("archive/a", b"a")


def test_a_download_that_is_cut_short_is_retried(bucket, s3):
    def cut(environ, start_response):
        if environ["REQUEST_METHOD"] != "GET":
            return None
        s3.faults.clear()
        start_response("200 OK", [("Content-Length", "3")])
        return [b"o"]

    s3.faults.append(cut)
    assert bucket.hash("models/m/predictions/old.csv") == hashlib.sha256(b"old").hexdigest()
    assert not s3.faults


def test_a_doubled_slash_is_not_passed_over(bucket, s3):
    def put(key):
        s3.fs.call_s3("put_object", Bucket=s3.url.removeprefix("s3://"), Key=key, Body=b"new")

    put("store/models/m/predictions//new.csv")
    with pytest.raises(InputError, match="models/m/predictions// is not read"):
        bucket.list("models/m/predictions")
    put("store//not-ours")
    assert Store(bucket.location).exists("models")
    put("store//models/m/predictions/new.csv")
    with pytest.raises(InputError, match="/store// is not read"):
        Store(bucket.location)


STEPS = {
    "list": lambda store: store.list("models"),
    "exists": lambda store: store.exists("a"),
    "read": lambda store: store.read("a"),
    "hash": lambda store: store.hash("a"),
    "create": lambda store: store.create("a", bytes(20 * 2**20)),
    "delete": lambda store: store.delete("a"),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_stalled_server_is_one_line_and_is_waited_for_once(bucket, s3, monkeypatch, step):
    monkeypatch.setattr(filesystems, "GIVE_UP_SECONDS", 1)
    monkeypatch.setattr(filesystems, "_SLOWEST_UPLOAD", 10**9)
    store = Store(bucket.location, {"config_kwargs": {"read_timeout": 1, "retries": {"max_attempts": 0}}})
    asked, over = [], threading.Event()

    def stall(environ, start_response):
        asked.append(environ["PATH_INFO"])
        over.wait(20)
        start_response("503 Gone", [])
        return []

    s3.faults.append(stall)
    started = time.monotonic()
    for attempt in (STEPS[step], *STEPS.values()):
        with pytest.raises(
            StoreError, match=rf"^{store.where()}/\w+ cannot be \w+: its server does not answer.$"
        ):
            attempt(store)
    over.set()
    assert len(asked) == 1 and time.monotonic() - started < 10


def test_a_server_that_dies_mid_night_is_one_line_and_status_2(s3, command):
    def die(environ, start_response):
        if len(s3.requests) < 20:
            return None
        environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        start_response("503 Gone", [])
        return []

    command("demo", s3.url)
    s3.requests.clear()
    s3.faults.append(die)
    (line,) = command("run", s3.url, "--workers", 1).refused().splitlines()
    assert line.startswith(f"Error: {s3.url}/") and "Connection was closed" in line


@pytest.mark.parametrize(
    ("location", "message"),
    [
        ("s3://KEY:s3cret@bucket/store", "cannot hold credentials"),
        ("s3://KEY:s3cret/s3cret@bucket/store", "cannot hold credentials"),
        ("s3://bucket/store?sig=s3cret", "s3://bucket/store does not exist"),
        ("s3://bucket?sig=s3cret", "s3://bucket cannot be reached"),
        ("http://me:s3cret@127.0.0.1:{port}/store?sig=s3cret", "/store cannot be reached"),
        ("sftp://me:s3cret@127.0.0.1:{port}/store", "is on SFTP"),
    ],
)
def test_no_secret_is_in_an_error(s3, location, message):
    with pytest.raises((InputError, StoreError), match=message) as caught:
        Store(location.format(port=free_port()))
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("https://me:a/b@c@host/x?sig=1", "https://host/x"),
        ("https://token@host:8080/a@b.csv", "https://host:8080/a@b.csv"),
        ("https://host:8080/a@b.csv?sig=c@d", "https://host:8080/a@b.csv"),
        ("https://me:a?b@host/x", "https://"),
        ("/a folder/what?@", "/a folder/what?@"),
    ],
)
def test_a_url_as_it_may_be_shown(url, public):
    assert public_url(url) == public


@pytest.mark.parametrize("protocol", ["gs", "abfs"])
def test_googles_and_azures_storage_are_told_the_content_type(tmp_path, monkeypatch, protocol):
    """A stand-in for gcsfs and adlfs, which the tests do not install."""
    fsspec.filesystem("memory").touch(f"/{tmp_path.name}/models/m")
    store, sent = Store(f"memory://{tmp_path.name}"), {}
    monkeypatch.setitem(sys.modules, "azure.storage.blob", SimpleNamespace(ContentSettings=dict))
    monkeypatch.setattr(store._fs, "protocol", (protocol,))
    monkeypatch.setattr(store._fs, "pipe_file", lambda path, content, **options: sent.update(options))
    store.replace("archive/index.html", b"<p>")
    assert sent.get("content_settings", sent)["content_type"] == "text/html"
