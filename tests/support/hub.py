"""A loopback server that plays both the Hugging Face Hub and upstream's raw file host."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlparse

from jspace_explorer.explorer.published.campaign import REPO, REVISION


class Hub:
    def __init__(self, home):
        self.home = home
        self.campaign, self.upstream, self.requests = {}, {}, []
        # Model repositories: by name, their files' bytes by path.
        self.models = {}
        # Names whose connection is dropped halfway through the body.
        self.truncated = set()
        # Names that are listed, and whose download is forbidden.
        self.refused = set()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _handler(self))
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    @property
    def env(self):
        url = f"http://127.0.0.1:{self.server.server_port}"
        return {"HF_ENDPOINT": url, "HF_HOME": str(self.home), "HF_HUB_OFFLINE": "0", "JSPACE_UPSTREAM": f"{url}/raw"}

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def model_body_for(self, path):
        for repo, files in self.models.items():
            if path.startswith(f"/api/models/{repo}/tree/"):
                listed = [{"type": "file", "path": n, "size": len(b), "oid": "0" * 40} for n, b in files.items()]
                return json.dumps(listed if path.count("/") == 6 else []).encode()
            if f"{path}/".startswith(f"/api/models/{repo}/"):
                siblings = [{"rfilename": name} for name in files]
                return json.dumps({"id": repo, "sha": commit_in(path), "siblings": siblings}).encode()
            if path.startswith(f"/{repo}/resolve/"):
                return files.get(path.split("/", 5)[5])
        return None

    def body_for(self, path):
        if body := self.model_body_for(path):
            return body
        if path == f"/api/datasets/{REPO}/tree/{REVISION}" and self.campaign:
            files = [{"type": "file", "path": n, "size": len(b), "oid": "0" * 40} for n, b in self.campaign.items()]
            return json.dumps(files).encode()
        if path.startswith("/raw/"):
            return self.upstream.get(path.rsplit("/", 1)[1])
        return self.campaign.get(path.removeprefix(f"/datasets/{REPO}/resolve/{REVISION}/"))


def commit_in(path):
    """The commit that a request names. Any branch is at the campaign's."""
    return next(iter(re.findall("[0-9a-f]{40}", path)), REVISION)


def _handler(hub):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.path = unquote(urlparse(self.path).path)
            body = hub.body_for(self.path)
            is_refused = self.path.rsplit("/", 1)[1] in hub.refused
            self.send_response(403 if is_refused else 404 if body is None else 200)
            self.send_header("X-Repo-Commit", commit_in(self.path))
            if body is None and any(self.path.startswith(f"/{repo}/") for repo in hub.models):
                self.send_header("X-Error-Code", "EntryNotFound")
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
