"""A GitHub on loopback: the parts of its API and of its git service that the staff repo uses, over local repos."""

import json
import os
import re
import subprocess
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

ORG, READ, WRITE = "sample-org", "token-that-reads", "token-that-writes"
PAGE = 2  # so that every list has to be paged through
EARLY, DEADLINE, LATE = "2020-03-01T10:00:00Z", "2020-03-01T12:00:00-05:00", "2020-03-01T17:01:00Z"


def git(folder, *arguments, data=None):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, input=data, capture_output=True)
    assert not done.returncode, done.stderr
    return done.stdout


class MockGitHub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.repos, self.logs, self.requests, self.broken, self.settings = {}, {}, [], set(), {}
        self.most_entries = 1000
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def create(self, name, **fields):
        number = len(self.repos) + 1
        git(self.folder, "init", "--bare", "--template=", "--initial-branch=main", name)
        self.logs[name] = []
        self.repos[name] = {
            "id": number,
            "name": name,
            "full_name": f"{ORG}/{name}",
            "clone_url": f"{self.url}/git/{name}",
            "default_branch": "main",
            "visibility": "private",
        } | fields
        return self.folder / name

    def push(self, name, files, at=EARLY, branch="main"):
        """A forced push of `files`, each bytes or (mode, bytes). The commit claims to be from 2001."""
        if name not in self.repos:
            self.create(name)
        stream = b"commit refs/heads/%b\ncommitter s <s@example.com> 1000000000 +0000\ndata 0\n" % branch.encode()
        for path, file in files.items():
            mode, data = file if isinstance(file, tuple) else (b"100644", bytes(file))
            source = b"%b %b\n" % (data, json.dumps(path).encode())
            if mode != b"160000":
                source = b"inline %b\ndata %d\n%b\n" % (json.dumps(path).encode(), len(data), data)
            stream += b"M %b %b" % (mode, source)
        git(self.folder / name, "fast-import", "--force", "--quiet", data=stream)
        commit = git(self.folder / name, "rev-parse", branch).decode().strip()
        self.logs[name].insert(0, {"ref": f"refs/heads/{branch}", "after": commit, "timestamp": at})
        return commit

    def feedback(self, name, file="README.md"):
        if git(self.folder / name, "branch", "--list", "rlgrade-feedback"):
            return git(self.folder / name, "show", f"rlgrade-feedback:{file}").decode()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        hub, url = self.server, urlsplit(self.path)
        hub.requests.append(url.path)
        query = dict(parse_qsl(url.query))
        if url.path.startswith("/git/"):
            return self.serve_git(url)
        if self.headers["Authorization"] not in (f"Bearer {READ}", f"Bearer {WRITE}"):
            return self.reply({"message": "Bad credentials"}, 401)
        if url.path == f"/orgs/{ORG}":
            return self.reply(hub.settings)
        if url.path == f"/orgs/{ORG}/repos":
            return self.page(list(hub.repos.values()), url, query)
        name, kind, sha = re.fullmatch(rf"/repos/{ORG}/([^/]+)/(activity|git/\w+)/?(\w*)", url.path).groups()
        if name in hub.broken:
            return self.reply({"message": "Server Error"}, 500)
        if kind == "activity":
            return self.page([push for push in hub.logs[name] if push["ref"] == query["ref"]], url, query)
        if kind == "git/blobs":
            assert "raw" in self.headers["Accept"]
            return self.reply(git(hub.folder / name, "cat-file", "blob", sha))
        tree = []
        for line in git(hub.folder / name, "ls-tree", "-lzrt" if query else "-lz", sha).decode().split("\0")[:-1]:
            mode, _, sha, size, path = line.split(maxsplit=4)
            tree.append({"path": path, "mode": mode, "sha": sha} | ({} if size == "-" else {"size": int(size)}))
        self.reply({"tree": tree[: hub.most_entries], "truncated": len(tree) > hub.most_entries})

    do_POST = do_GET

    def serve_git(self, url):
        if b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode().split(":")[-1] != WRITE:
            return self.reply(b"", 403)
        environment = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": url.path.removeprefix("/git"),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REMOTE_USER": "staff",
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(["git", "http-backend"], input=body, env=os.environ | environment, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        self.reply(body, headers=dict(line.split(": ", 1) for line in head.decode().splitlines()))

    def page(self, items, url, query):
        end = int(query.get("after", 0)) + PAGE
        link = f'<{self.server.url}{url.path}?{urlencode(query | {"after": end})}>; rel="next"'
        self.reply(items[end - PAGE : end], headers={"Link": link} if end < len(items) else {})

    def reply(self, body, status=200, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in (dict(headers) | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)
