"""A loopback stand-in for the Hugging Face Hub, for the real huggingface-hub library to talk to.

`faults[route]` is a list of what the next requests to a route meet: a status, `(status, headers)`,
or a function that is called first and may return one of those.
"""

import base64
import hashlib
import json
import re
from collections import Counter, defaultdict
from urllib.parse import unquote, urlsplit

from tests.support.loopback import LoopbackHandler, LoopbackServer

OWNER, TOKEN, COMMIT = "dev", "dummy-token-for-a-stand-in", "c0" * 20
REPO = r"(?P<repo>[^/]+/[^/]+)"
ROUTES = {
    "whoami": r"GET /api/whoami-v2",
    "create": r"POST /api/repos/create",
    "info": rf"GET /api/datasets/{REPO}(?:/revision/\w+)?",
    "preupload": rf"POST /api/datasets/{REPO}/preupload/main",
    "commit": rf"POST /api/datasets/{REPO}/commit/main",
    "squash": rf"POST /api/datasets/{REPO}/super-squash/main",
    "tree": rf"GET /api/datasets/{REPO}/tree/\w+",
    "resolve": rf"(?:GET|HEAD) /datasets/{REPO}/resolve/\w+/(?P<path>.+)",
    "lfs_batch": rf"POST /datasets/{REPO}\.git/info/lfs/objects/batch",
    "lfs_put": r"PUT /lfs/(?P<oid>\w+)",
}


class StandInHub(LoopbackServer):
    def __init__(self, large_bytes=20_000):
        self.large_bytes = large_bytes  # from this size on, a file goes by LFS
        self.repos = {}  # each id's files
        self.public = set()
        self.blobs = {}
        self.calls = []
        self.commits = []  # the paths in each
        self.faults = defaultdict(list)
        self.scanner_rejects = None  # bytes that get a commit refused
        self.scanner_names_files = True
        self.folder_limit = 10_000
        super().__init__(HubHandler)

    def env(self, box):
        return {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": TOKEN,
            "HF_HOME": str(box.root / "hf"),
            "NO_PROXY": "127.0.0.1",
        }

    def checksum(self, content):
        if len(content) >= self.large_bytes:
            return hashlib.sha256(content).hexdigest()
        return hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()


class HubHandler(LoopbackHandler):
    def do_GET(self):
        hub, self.raw = self.server, self.body()
        request = f"{self.command} {unquote(urlsplit(self.path).path)}"
        matches = ((name, found) for name, route in ROUTES.items() if (found := re.fullmatch(route, request)))
        route, found = next(matches, (None, None))
        if route is None:
            return self.send(404, {"error": "No such route"})
        hub.calls.append(route)
        fault = hub.faults[route].pop(0) if hub.faults[route] else None
        if fault := fault() if callable(fault) else fault:
            status, headers = fault if isinstance(fault, tuple) else (fault, {})
            return self.send(status, {"error": "Injected fault"}, headers=headers)
        if route != "lfs_put" and self.headers["authorization"] != f"Bearer {TOKEN}":
            return self.send(401, {"error": "Invalid credentials in Authorization header"})
        if "repo" in found.groupdict() and found["repo"] not in hub.repos:
            return self.send(404, {"error": "Repository not found"}, headers={"X-Error-Code": "RepoNotFound"})
        return getattr(self, route)(**found.groupdict())

    do_HEAD = do_POST = do_PUT = do_GET

    def whoami(self):
        self.send(200, {"name": OWNER})

    def create(self):
        wanted = json.loads(self.raw)
        repo = f"{wanted['organization']}/{wanted['name']}"
        is_new = repo not in self.server.repos
        if is_new and wanted.get("visibility") != "private" and not wanted.get("private"):
            self.server.public.add(repo)
        self.server.repos.setdefault(repo, {})
        self.send(200 if is_new else 409, {"url": f"{self.server.url}/datasets/{repo}"})

    def info(self, repo):
        self.send(200, {"id": repo, "private": repo not in self.server.public, "sha": COMMIT})

    def preupload(self, repo):
        stored = self.server.repos[repo]
        files = [
            {
                "path": file["path"],
                "uploadMode": "lfs" if file["size"] >= self.server.large_bytes else "regular",
                "shouldIgnore": False,
                "oid": self.server.checksum(stored[file["path"]]) if file["path"] in stored else None,
            }
            for file in json.loads(self.raw)["files"]
        ]
        self.send(200, {"files": files})

    def commit(self, repo):
        hub, files, deleted = self.server, {}, set()
        for item in map(json.loads, self.raw.splitlines()[1:]):
            value = item["value"]
            if item["key"] == "deletedFile":
                deleted.add(value["path"])
                continue
            files[value["path"]] = (
                hub.blobs[value["oid"]] if "oid" in value else base64.b64decode(value["content"])
            )
        if rejected := [
            path for path, data in files.items() if hub.scanner_rejects and hub.scanner_rejects in data
        ]:
            lines = [f"- {path} (ref: refs/heads/main)" for path in rejected if hub.scanner_names_files]
            return self.send(400, {"error": "\n".join(["These files contain valid secrets:", *lines])})
        after = {path: data for path, data in hub.repos[repo].items() if path not in deleted} | files
        folders = Counter(path.rpartition("/")[0] for path in after)
        if max(folders.values(), default=0) > hub.folder_limit:
            return self.send(
                400, {"error": "Your push was rejected: it contains too many files per directory."}
            )
        if folders.keys() & after.keys():
            return self.send(400, {"error": "A file and a folder have the same name."})
        hub.repos[repo] = after
        hub.commits.append(list(files))
        return self.send(
            200, {"commitUrl": f"{hub.url}/datasets/{repo}/commit/{COMMIT}", "commitOid": COMMIT}
        )

    def squash(self, repo):
        self.send(200, {})

    def tree(self, repo):
        entries = [{"type": "directory", "path": "projects", "oid": COMMIT}]
        for path, content in self.server.repos[repo].items():
            entry = {"type": "file", "path": path, "size": len(content), "oid": self.server.checksum(content)}
            if len(content) >= self.server.large_bytes:
                entry |= {
                    "oid": COMMIT,
                    "lfs": {"oid": entry["oid"], "size": len(content), "pointerSize": 130},
                }
            entries.append(entry)
        self.send(200, entries)

    def resolve(self, repo, path):
        content = self.server.repos[repo][path]
        headers = {"ETag": f'"{self.server.checksum(content)}"', "X-Repo-Commit": COMMIT}
        self.send(200, content, "application/octet-stream", headers)

    def lfs_batch(self, repo):
        objects = json.loads(self.raw)["objects"]
        uploads = [
            o | {"actions": {"upload": {"href": f"{self.server.url}/lfs/{o['oid']}"}}} for o in objects
        ]
        self.send(200, {"objects": uploads})

    def lfs_put(self, oid):
        self.server.blobs[oid] = self.raw
        self.send(200, {})
