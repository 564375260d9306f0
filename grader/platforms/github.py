"""What the staff repo asks of GitHub: its REST API, and git."""

import os
import subprocess
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TypeVar

import httpx
import msgspec

from grader.errors import UserError

T = TypeVar("T")
AT_ONCE = 4  # GitHub limits concurrent requests
MAX_PAGES = 200


class Failed(UserError):
    """A request or a git command that may work another time."""


class Repo(msgspec.Struct):
    id: int
    name: str
    full_name: str
    clone_url: str
    default_branch: str
    visibility: str
    is_template: bool = False


class Push(msgspec.Struct):
    """An entry of a repo's activity log. GitHub's clock gives the time, whatever dates the commits bear."""

    after: str
    timestamp: datetime


class Entry(msgspec.Struct):
    path: str
    mode: str
    sha: str
    size: int = 0


class Tree(msgspec.Struct):
    tree: list[Entry]
    truncated: bool


class GitHub:
    def __init__(self, secret: str) -> None:
        """`secret` is the name of the environment variable that has the token."""
        self.token, self.org = os.environ.get(secret, "").strip(), os.environ.get("RLGRADE_ORG", "").strip()
        if not self.token or not self.org:
            raise UserError(f"Set the secret {secret}, and the variable RLGRADE_ORG to the students' organisation.")
        self.client = httpx.Client(
            base_url=os.environ.get("GITHUB_API_URL", "https://api.github.com"),
            headers={"Authorization": f"Bearer {self.token}", "X-GitHub-Api-Version": "2022-11-28"},
            timeout=60,
            follow_redirects=True,
        )

    def repos(self) -> list[Repo]:
        """Those of the organisation. Raises if its settings let students read what is not theirs."""
        settings = self._get(f"/orgs/{self.org}").json()
        if settings.get("default_repository_permission") not in (None, "none"):  # only some tokens are told
            raise UserError(f"Every member of {self.org} can read all its repos. Set its base permission to none.")
        return list(self._pages(f"/orgs/{self.org}/repos", list[Repo], sort="full_name"))

    def pushes(self, repo: Repo) -> Iterator[Push]:
        """To the default branch, newest first."""
        branch = f"refs/heads/{repo.default_branch}"
        log = self._pages(f"/repos/{repo.full_name}/activity", list[Push], ref=branch, direction="desc")
        return (push for push in log if push.after.strip("0"))  # zeros are the branch's deletion

    def files(self, repo: Repo, commit: str) -> list[Entry]:
        """Plain files only: no links and no submodules."""
        url = f"/repos/{repo.full_name}/git/trees/{commit}"
        listing = msgspec.json.decode(self._get(f"{url}?recursive=1").content, type=Tree)
        if listing.truncated:  # as by a committed virtual environment, which must not hide the top of the repo
            listing.tree += msgspec.json.decode(self._get(url).content, type=Tree).tree
        return list({entry.path: entry for entry in listing.tree if entry.mode.startswith("100")}.values())

    def read(self, repo: Repo, file: Entry) -> bytes:
        return self._get(f"/repos/{repo.full_name}/git/blobs/{file.sha}", "application/vnd.github.raw+json").content

    def _pages(self, path: str, kind: type[list[T]], **query: str) -> Iterator[T]:
        url = str(httpx.URL(path, params={**query, "per_page": 100}))
        for _ in range(MAX_PAGES):
            response = self._get(url)
            yield from msgspec.json.decode(response.content, type=kind)
            if "next" not in response.links:
                return
            url = response.links["next"]["url"]
        raise Failed(f"{path} has more than {MAX_PAGES} pages.")

    def _get(self, url: str, accept: str = "application/vnd.github+json") -> httpx.Response:
        try:
            return self.client.get(url, headers={"Accept": accept}).raise_for_status()
        except httpx.HTTPStatusError as error:
            reply = error.response
            raise Failed(f"GitHub answered {reply.status_code} to {reply.url.path}: {reply.text[:200]}") from None
        except httpx.HTTPError as error:
            raise Failed(f"GitHub could not be reached: {error}") from None


def git(folder: Path, *arguments: str, **environment: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=os.environ | environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=1800,
        )
    except subprocess.TimeoutExpired:
        raise Failed(f"git {arguments[0]} took too long.") from None
    if done.returncode:
        raise Failed(f"git {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()
