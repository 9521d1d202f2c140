import http.client
from urllib.parse import urlsplit

import pytest

import league
from tests.world import World, files_of


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("served"))
    for name in ("index.html", "spring/index.html", ".git/config"):
        (world.public / name).parent.mkdir(exist_ok=True)
        (world.public / name).write_text(name)
    (world.public / "leak").symlink_to(world.folder / "private")
    with league.serve(world.folder) as server:

        def get(path, method="GET", **headers):
            """http.client sends a path as it is given."""
            connection = http.client.HTTPConnection("127.0.0.1", urlsplit(server.url).port)
            connection.request(method, path, headers=headers)
            reply = connection.getresponse()
            reply.body = reply.read()
            connection.close()
            return reply

        yield world, get


def test_the_log_has_the_headers_of_tlog_tiles(served):
    world, get = served
    checkpoint = get("/checkpoint")
    assert checkpoint.body == (world.public / "checkpoint").read_bytes()
    assert checkpoint.headers["content-type"] == "text/plain; charset=utf-8"
    assert checkpoint.headers["cache-control"] == "no-store"
    fixed = {
        path: data for path, data in files_of(world.public).items() if path.parts[0] in ("tile", "blobs")
    }
    assert len(fixed) >= 3
    for path, data in fixed.items():
        reply = get(f"/{path.as_posix()}")
        assert (reply.body, reply.headers["content-type"]) == (data, "application/octet-stream")
        assert "immutable" in reply.headers["cache-control"]


def test_a_tile_that_is_yet_to_come_is_not_cached_as_missing(served):
    reply = served[1]("/tile/0/000")
    assert (reply.status, reply.headers["cache-control"]) == (404, "no-store")


def test_the_site_has_its_index_and_is_revalidated(served):
    _, get = served
    assert (get("/").body, get("/spring/").body) == (b"index.html", b"spring/index.html")
    assert get("/").headers["content-type"].startswith("text/html")
    assert get("/").headers["cache-control"] == "no-cache"
    assert get("/", **{"If-None-Match": get("/").headers["etag"]}).status == 304
    assert get("/index.html", "PUT").status == 405


@pytest.mark.parametrize(
    "path",
    [
        "/private/operator.key",
        "/../private/operator.key",
        "/%2e%2e/private/operator.key",
        "/tile/..%2f..%2fprivate/operator.key",
        "/..%5cprivate%5coperator.key",
        "/../log.sqlite",
        "/leak/operator.key",
        "/.git/config",
        "//checkpoint",
        "/checkpoint/",
        "/index.html%00",
        "/index.html::$DATA",
        "/" + "a" * 5_000,
    ],
    ids=lambda path: path[:40],
)
def test_nothing_else_is_served(served, path):
    assert served[1](path).status == 404
