"""Installs the libraries that a kit lacks, on machines that are thrown away. It needs only the standard library."""

import importlib
import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

FILE = Path(__file__).with_name("requirements.txt")  # written by `release`
CPU_TORCH = "https://download.pytorch.org/whl/cpu"  # the usual build for Linux brings gigabytes of CUDA


def missing() -> list[str]:
    """The requirements that are not installed, or only in too old a version."""
    lacking = []
    for requirement in FILE.read_text(encoding="utf-8").split() if FILE.exists() else ():
        name, _, oldest = requirement.partition(">=")
        try:
            if _numbers(importlib.metadata.version(name)) < _numbers(oldest):
                lacking.append(requirement)
        except importlib.metadata.PackageNotFoundError:
            lacking.append(requirement)
    return lacking


def install() -> None:
    lacking = missing()
    torch = [requirement for requirement in lacking if requirement.startswith("torch")]
    pip = [sys.executable, "-P", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if torch:
        subprocess.run([*pip, "--index-url", CPU_TORCH, *torch], check=True)
    if rest := [requirement for requirement in lacking if requirement not in torch]:
        subprocess.run([*pip, *rest], check=True)
    importlib.invalidate_caches()


def for_notebook() -> None:
    if "google.colab" in sys.modules:
        install()
    elif lacking := missing():
        raise ModuleNotFoundError(
            f"This kernel's Python lacks {', '.join(lacking)}. Run `%pip install -r requirements.txt` in a new cell "
            "and restart the kernel, or choose the kernel in which you installed them."
        )


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


if __name__ == "__main__":
    install()
