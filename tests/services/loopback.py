"""What the services share. Each listens on 127.0.0.1 only, at a free port, and ends with its `with` block."""

import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.outside import ROOT, missing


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
