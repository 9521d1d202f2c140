"""A package index of our own, on loopback, with wheels that are made here."""

import io
import json
import threading
import zipfile
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Index:
    def __init__(self):
        self.files = {}
        """By file name: the content, and when it was uploaded."""
        self.yanked = set()

    def add(self, name, version, source="", *, needs=(), uploaded="2020-01-01T00:00:00Z", build="", **more):
        info, content = f"{name}-{version}.dist-info", io.BytesIO()
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        files = {
            f"{name}.py": source,
            f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {each}\n" for each in needs),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            **{key if "/" in key else key.replace("_", "."): text for key, text in more.items()},
        }
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        with zipfile.ZipFile(content, "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)
        self.files[f"{name}-{version}{build and '-'}{build}-py3-none-any.whl"] = content.getvalue(), uploaded

    def page(self, project):
        files = [
            {
                "filename": name,
                "url": f"/files/{name}",
                "hashes": {"sha256": sha256(content).hexdigest()},
                "upload-time": uploaded,
                "yanked": name in self.yanked,
            }
            for name, (content, uploaded) in self.files.items()
            if name.startswith(f"{project}-")
        ]
        return json.dumps({"meta": {"api-version": "1.1"}, "name": project, "files": files}).encode()


@contextmanager
def serving(index):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            kind, name = self.path.strip("/").split("/")
            body = index.files[name][0] if kind == "files" else index.page(name)
            self.send_response(200)
            self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/simple"
        server.shutdown()
