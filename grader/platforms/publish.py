"""Pushes each student's feedback to a branch of their own repo. Nothing is fetched from there."""

import hashlib
import json
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent

from grader.feedback.files import folder_of, write
from grader.platforms import record
from grader.platforms.classroom import Classroom, Homework
from grader.platforms.collect import Collected, collected
from grader.platforms.github import AT_ONCE, Failed, GitHub, Repo, git
from grader.platforms.text import headline
from grader.results import Result

BRANCH = "rlgrade-feedback"  # both classroom tools use `feedback` for a pull request of their own


@dataclass(frozen=True)
class Letter:
    to: Collected
    files: dict[str, str]

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.to.repo_id, self.files]).encode()).hexdigest()


def unsent(work: Homework) -> list[Letter]:
    """Nothing while the grades are behind the submissions, and never the grader's own failure."""
    if not work.rules.publish or not work.is_graded():
        return []
    sent, rows = _sent(work), {row.student: row for row in collected(work).values()}
    letters = []
    for result in record.results(work):
        if (row := rows.get(result.student)) and row.is_current(work) and result.status != "error":
            page = (folder_of(work.results, result.student) / "feedback.html").read_text(encoding="utf-8")
            letters.append(Letter(row, {"README.md": markdown(result, row), "feedback.html": page}))
    return [letter for letter in letters if sent.get(letter.to.student) != letter.digest]


def publish(room: Classroom) -> Iterator[tuple[str, bool]]:
    """Yields what there is to tell, and whether it is a failure. The next run takes up what failed."""
    waiting = {work: letters for work in room.homeworks if (letters := unsent(work))}
    if not waiting:
        return
    github = GitHub("RLGRADE_WRITE_TOKEN")
    repos = {repo.id: repo for repo in github.repos()}
    for work, letters in waiting.items():
        sent, count = _sent(work), 0
        with ThreadPoolExecutor(AT_ONCE) as pool:
            futures = [pool.submit(_send, letter, repos.get(letter.to.repo_id), github.token) for letter in letters]
            for letter, future in zip(letters, futures):
                try:
                    future.result()
                    sent[letter.to.student] = letter.digest
                    count += 1
                except Failed as error:
                    yield f"{letter.to.repo} got no feedback. {error}", True
        write(work.record / "published.json", json.dumps(sent, indent=0, sort_keys=True) + "\n")
        yield f"{work.name}: sent new feedback to {count} of {len(letters)}.", False


def markdown(result: Result, row: Collected) -> str:
    """Messages quote the student, so they go in code blocks, where nothing is markup."""
    parts = [f"# Feedback on {result.assignment}", f"**{headline(result)}**"]
    if row.commit:
        parts.append(f"This is for commit {row.commit}, pushed at {row.pushed_at}.")
    parts += [row.note, _block(result.message)]
    for exercise in result.exercises:
        points = "waiting" if exercise.score is None else exercise.score
        parts += [f"## `{exercise.name}`: {points} / {exercise.max_score}", _block(exercise.message)]
    parts.append("Download [feedback.html](feedback.html) and open it to see this beside your code.")
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(text: str) -> str:
    return indent("\n".join(text.splitlines()), "    ")


def _sent(work: Homework) -> dict[str, str]:
    path = work.record / "published.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def _send(letter: Letter, repo: Repo | None, token: str) -> None:
    if not repo:
        raise Failed("It is gone, or the token cannot see it.")
    if repo.visibility != "private":
        raise Failed(f"It is {repo.visibility}, so others could read it.")
    # In the environment, so that the token is in no command line and no file.
    login = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"http.{repo.clone_url}.extraHeader",
        "GIT_CONFIG_VALUE_0": "Authorization: Basic " + b64encode(f"x-access-token:{token}".encode()).decode(),
        "GIT_TERMINAL_PROMPT": "0",
    }
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, text in letter.files.items():
            write(folder / name, text)
        git(folder, "init", "--template=")
        git(folder, "add", "--force", ".")
        git(folder, "commit", "--message", "Give feedback")
        git(folder, "push", "--force", "--", repo.clone_url, f"HEAD:refs/heads/{BRANCH}", **login)
