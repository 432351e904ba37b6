import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import confoundry
from confoundry.errors import RefreshError
from confoundry.workspace import config
from tests.loaders.test_faers import case, simple, zipped
from tests.workspaces import edges, write

FIRST = b"subject,predicate,object\na,TREATS,b\n"
SECOND = FIRST + b"a,TREATS,c\na,TREATS,d\n"


@pytest.fixture
def site():
    site = SimpleNamespace(files={}, sent=[], cut=0)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = site.files.get(self.path, b"")
            tag = hashlib.sha256(body).hexdigest()
            status = 404 if not body else 304 if self.headers["If-None-Match"] == tag else 200
            self.send_response(status)
            self.send_header("ETag", tag)
            self.send_header("Content-Length", str(len(body) if status == 200 else 0))
            self.end_headers()
            if status == 200:
                site.sent.append(self.path)
                self.wfile.write(body[: len(body) - site.cut])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site.url = f"http://127.0.0.1:{server.server_port}"
        yield site
        server.shutdown()


def test_a_file_is_fetched_again_only_when_it_changes_and_never_used_half_fetched(site, tmp_path):
    site.files["/t.csv"] = FIRST
    kg = write(tmp_path, {}, t={"kind": "triples", "url": f"{site.url}/t.csv"})
    assert [kg.refresh()["status"][0] for _ in range(2)] == ["loaded", "unchanged"]
    assert site.sent == ["/t.csv"]

    site.files["/t.csv"], site.cut = SECOND, len(b"a,TREATS,d\n")
    with pytest.raises(RefreshError, match="could not be fetched whole"):
        kg.refresh()
    assert len(edges(kg, "TREATS")) == 1

    site.cut = 0
    kg.refresh()
    assert len(edges(kg, "TREATS")) == 3


def test_a_damaged_cached_file_is_fetched_again(site, tmp_path):
    site.files["/t.csv"] = SECOND
    kg = write(tmp_path, {}, t={"kind": "triples", "url": f"{site.url}/t.csv"})
    kg.refresh()
    next(tmp_path.glob(".confoundry/downloads/*/t.csv")).write_bytes(FIRST)
    kg.refresh()
    assert len(edges(kg, "TREATS")) == 3


@pytest.mark.parametrize(
    ("options", "message"), [({"sha256": "0" * 64}, "has the SHA-256"), ({"url": "/x"}, "404")]
)
def test_a_wrong_checksum_or_address_fails_the_source(site, build, options, message):
    site.files["/t.csv"] = FIRST
    with pytest.raises(RefreshError, match=message):
        build({}, t={"kind": "triples", **options, "url": site.url + options.get("url", "/t.csv")})


def test_a_range_of_quarters_fetches_each_once(site, tmp_path):
    for number, name in enumerate(
        ["aers_ascii_2012q3", "faers_ascii_2012q4", "faers_ascii_2013Q1"]
    ):
        site.files[f"/{name}.zip"] = zipped(simple(name[-4:], case(number + 1, "a")))
    for last, cases in (("2012Q4", 2), ("2013Q1", 3)):
        kg = write(tmp_path, {}, f={"kind": "faers", "url": site.url, "quarters": f"2012Q3-{last}"})
        kg.refresh()
        assert edges(kg, "REPORTED_WITH", "cases") == {("a", "rash"): cases}
    assert site.sent == list(site.files)


def test_the_open_configuration_needs_no_local_file(tmp_path):
    confoundry.init(tmp_path, open_data=True)
    sources = config.read(tmp_path).sources.values()
    assert {each.kind for each in sources if not each.path} == {"rxnorm", "sider", "faers", "omop"}
