"""A loopback server that plays both the Hugging Face Hub and upstream's raw file host."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

from jspace_explorer.explorer.importers.campaign import REPO, REVISION


class Hub:
    def __init__(self, home):
        self.home = home
        self.campaign, self.upstream, self.requests = {}, {}, []
        # Names whose connection is dropped halfway through the body.
        self.truncated = set()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    @property
    def env(self):
        url = f"http://127.0.0.1:{self.server.server_port}"
        return {"HF_ENDPOINT": url, "HF_HOME": str(self.home), "HF_HUB_OFFLINE": "0", "JSPACE_UPSTREAM": f"{url}/raw"}

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def body_for(self, path):
        if path == f"/api/datasets/{REPO}/tree/{REVISION}" and self.campaign:
            files = [{"type": "file", "path": n, "size": len(b), "oid": "0" * 40} for n, b in self.campaign.items()]
            return json.dumps(files).encode()
        if path.startswith("/raw/"):
            return self.upstream.get(path.rsplit("/", 1)[1])
        return self.campaign.get(path.removeprefix(f"/datasets/{REPO}/resolve/{REVISION}/"))


def _handler(hub):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.path = unquote(urlparse(self.path).path)
            body = hub.body_for(self.path)
            self.send_response(404 if body is None else 200)
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            return body or b""

        def do_GET(self):
            body = self.do_HEAD()
            hub.requests.append(self.path)
            self.wfile.write(body[: len(body) // 2] if self.path.rsplit("/", 1)[1] in hub.truncated else body)

        def log_message(self, *_):
            pass

    return Handler
