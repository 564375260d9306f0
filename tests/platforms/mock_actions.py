"""Runs a workflow's own steps and conditions, each job in a new folder. GitHub's four actions are imitated."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import yaml
from platforms.mock_github import ORG, READ, WRITE, git

from grader.platforms.project import WORKFLOW, contents


class Run:
    """`jobs` has the result of each job that was not skipped, and `runners` the label that it asked for."""

    install = False  # which takes a minute. Without it, a job imports the copy of rlgrade that it was given.

    def __init__(self, origin, folder, org=ORG, before=lambda job, step, workspace: None):
        self.origin, self.folder, self.before = origin, Path(tempfile.mkdtemp(dir=folder)), before
        self.workflow = yaml.safe_load(git(origin, "show", f"main:{WORKFLOW}"))
        self.jobs, self.runners, self.log = {}, {}, ""
        self.values = defaultdict(str, {"vars.RLGRADE_ORG": org, "github.event_name": "schedule"})
        self.values |= {"secrets.RLGRADE_READ_TOKEN": READ, "secrets.RLGRADE_WRITE_TOKEN": WRITE}
        for name, job in self.workflow["jobs"].items():
            needs = [job["needs"]] if isinstance(job.get("needs"), str) else job.get("needs", [])
            if self.holds(job, all(self.jobs.get(need) == "success" for need in needs)):
                self.run_job(name, job)

    def evaluate(self, expression):
        code = re.sub(r"\b(vars|github|secrets|needs|steps)\.[\w.-]+", lambda m: repr(self.values[m[0]]), expression)
        for theirs, ours in {"&&": "and", "||": "or", "!cancelled()": "True", "always()": "True"}.items():
            code = code.replace(theirs, ours)
        return eval(code, {"fromJSON": yaml.safe_load})

    def fill(self, text):
        return re.sub(r"\$\{\{ (.*?) \}\}", lambda match: str(self.evaluate(match[1])), str(text))

    def holds(self, item, succeeding):
        condition = item.get("if", "True").removeprefix("${{ ").removesuffix(" }}")
        return (succeeding or re.search(r"cancelled\(|always\(", condition)) and self.evaluate(condition)

    def run_job(self, name, job):
        (workspace := self.folder / name / "workspace").mkdir(parents=True)
        self.values["github.job"], self.runners[name], succeeding = name, self.fill(job["runs-on"]), True
        self.path, self.site = [str(Path(sys.executable).parent), os.environ["PATH"]], ""
        for step in job["steps"]:
            outcome = "skipped"
            if self.holds(step, succeeding):
                self.before(name, step.get("name"), workspace)
                worked = self.act(step, workspace) if "uses" in step else self.shell(job, step, workspace)
                outcome, succeeding = "success" if worked else "failure", succeeding and worked
            self.values[f"steps.{step.get('id')}.outcome"] = outcome
        self.jobs[name] = "success" if succeeding else "failure"
        self.values |= {f"needs.{name}.outputs.{key}": self.fill(text) for key, text in job.get("outputs", {}).items()}
        for key in [key for key in self.values if key.startswith("steps.")]:
            del self.values[key]

    def act(self, step, workspace):
        action, given = step["uses"].split("@")[0], {key: self.fill(text) for key, text in step["with"].items()}
        artifact = self.folder / "artifacts" / given.get("name", "")
        if action == "actions/checkout":
            git(workspace, "clone", "--depth=1", self.origin.as_uri(), ".")
        elif action == "actions/download-artifact":
            shutil.copytree(artifact, workspace / given.get("path", ""), dirs_exist_ok=True)
        elif action == "actions/upload-artifact":
            assert given["include-hidden-files"] == "True"
            paths = [workspace / line for line in given["path"].split("\n")]
            top = Path(os.path.commonpath(paths))
            files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
            for file in files:
                (artifact / file.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, artifact / file.relative_to(top))
            return bool(files)
        else:
            assert action == "actions/setup-python"
        return True

    def shell(self, job, step, workspace):
        if step["name"] == "Install" and not self.install:
            # Equal copies share a folder, and so are compiled once.
            sources = [path.read_bytes() for name in ("grader", "solutions") for path in contents(workspace / name)]
            if not (site := self.folder.with_name(f"site{hash(tuple(sources))}")).exists():
                shutil.copytree(workspace, site, ignore=shutil.ignore_patterns(".git"))
            self.site = site
            return all((workspace / name).exists() for name in ("pyproject.toml", "README.md", WORKFLOW))
        given = self.workflow["env"] | job.get("env", {}) | step.get("env", {})
        files = {name: workspace.with_name(name) for name in ("GITHUB_OUTPUT", "GITHUB_PATH")}
        for file in files.values():
            file.write_text("")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("RLGRADE", "GIT_", "PYTHON"))}
        environment |= {name: self.fill(text) for name, text in given.items()} | files
        environment |= {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": workspace, "RUNNER_TEMP": workspace.parent}
        environment |= {"PATH": os.pathsep.join(self.path), "PYTHONPATH": self.site}
        script = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        done = subprocess.run(script, cwd=workspace, env=environment, capture_output=True, text=True)
        self.log += done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        self.path[:0] = files["GITHUB_PATH"].read_text().split()
        for name, _, value in re.findall(r"(?ms)^(\w+)<<(\S+)\n(.*?)\n\2$", files["GITHUB_OUTPUT"].read_text()):
            self.values[f"steps.{step['id']}.outputs.{name}"] = value
        return not done.returncode
