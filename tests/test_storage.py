import hashlib
import io
import pickle

import pytest

from etalon_reports.errors import InputError
from etalon_reports.storage import Store


@pytest.fixture(params=["disk", "s3", "memory"])
def store(request, tmp_path):
    import fsspec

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
