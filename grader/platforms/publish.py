"""Pushes each student's feedback to a branch of their own repo. Nothing is fetched from there."""

import hashlib
import json
import shutil
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill, indent

import msgspec

from grader.feedback.files import folder_of, write
from grader.gradebook.standing import Standing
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
    standing: Standing

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.msgpack.encode((self.to, self.standing.result))).hexdigest()


def unsent(work: Homework) -> list[Letter]:
    """Nothing while the grades are behind the submissions, and never the grader's own failure."""
    if not work.rules.publish or not work.is_graded():
        return []
    sent, rows = _sent(work), {row.student: row for row in collected(work).values()}
    letters = [
        Letter(row, standing)
        for standing in record.standings(work)
        if (row := rows.get(standing.student)) and row.is_current(work) and standing.result.status != "error"
    ]
    return [letter for letter in letters if sent.get(letter.to.student) != letter.digest]


def publish(room: Classroom) -> Iterator[tuple[str, bool]]:
    """Yields what there is to tell, and whether it is a failure. The next run takes up what failed."""
    waiting = {work: letters for work in room.homeworks if (letters := unsent(work))}
    if not waiting:
        return
    github = GitHub("RLGRADE_WRITE_TOKEN")
    repos = {repo.id: repo for repo in github.repos()}
    for work, letters in waiting.items():
        record.refresh(work)
        sent, count = _sent(work), 0
        with ThreadPoolExecutor(AT_ONCE) as pool:
            futures = [pool.submit(_send, work, letter, repos.get(letter.to.repo_id), github) for letter in letters]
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
    parts += [row.note, _block(result.remark), _block(result.message)]
    for exercise in result.exercises:
        points = "waiting" if exercise.score is None else exercise.score
        parts += [f"## `{exercise.name}`: {points} / {exercise.max_score}", _block(exercise.message)]
        parts += ["From the marker:", _block(exercise.comment)] if exercise.comment else []
    parts.append("Download [feedback.html](feedback.html) and open it to see this beside your code.")
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(text: str) -> str:
    """Wrapped, as GitHub lets a long line of code run off the page."""
    lines = (fill(line, 100, break_on_hyphens=False) for line in text.splitlines())
    return indent("\n".join(lines), "    ")


def _sent(work: Homework) -> dict[str, str]:
    path = work.record / "published.json"
    return json.loads(path.read_bytes()) if path.exists() else {}


def _send(work: Homework, letter: Letter, repo: Repo | None, github: GitHub) -> None:
    if not repo:
        raise Failed("It is gone, or the token cannot see it.")
    if repo.visibility != "private":
        raise Failed(f"It is {repo.visibility}, so others could read it.")
    if not letter.to.commit and not any(github.pushes(repo)):
        return  # the first branch of an empty repo would become its default
    # In the environment, so that the token is in no command line and no file.
    login = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"http.{repo.clone_url}.extraHeader",
        "GIT_CONFIG_VALUE_0": "Authorization: Basic " + b64encode(f"x-access-token:{github.token}".encode()).decode(),
        "GIT_TERMINAL_PROMPT": "0",
    }
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write(folder / "README.md", markdown(letter.standing.result, letter.to))
        shutil.copy(folder_of(work.results, letter.to.student) / "feedback.html", folder)
        git(folder, "init", "--template=")
        git(folder, "add", "--force", ".")
        git(folder, "commit", "--message", "Give feedback")
        git(folder, "push", "--force", "--", repo.clone_url, f"HEAD:refs/heads/{BRANCH}", **login)
