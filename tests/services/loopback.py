"""What the services share. Each listens on 127.0.0.1 only, at a free port, and ends with its `with` block."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer

from tests.outside import ROOT, missing

DRIPS = {"head": b"HTTP/1.1 200 OK\r\nX-Slow: ", "body": b"HTTP/1.1 200 OK\r\n\r\n"}


def tool(pattern):
    """A file that `.ci/tools` installs."""
    return next((ROOT / ".tools").glob(pattern), None) or missing(f".tools/{pattern}: run .ci/tools")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(*command, **options):
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def serving(answer):
    """Yield a URL. `answer(path, body)` gives a status and bytes, or a status and an iterator of bytes."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body = answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            with suppress(ConnectionError):
                self.send_response(status)
                self.end_headers()
                self.wfile.writelines([body] if isinstance(body, bytes) else body)

        do_GET = do_POST

        def log_message(self, *_):
            """Keep the tests' output clean."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def dripping(part):
    """Yield a URL that sends the "head" or the "body" of its reply a byte at a time, and never ends it."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                self.request.sendall(DRIPS[part])
                while True:
                    time.sleep(0.02)
                    self.request.sendall(b"x")

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
