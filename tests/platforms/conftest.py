import os

import pytest
from platforms.mock_github import ORG, READ, WRITE, MockGitHub


@pytest.fixture
def hub(tmp_path, monkeypatch):
    (tmp_path / "github").mkdir()
    with MockGitHub(tmp_path / "github") as hub:
        environment = {
            "GITHUB_API_URL": hub.url,
            "GITHUB_REPOSITORY": f"{ORG}/staff",
            "RLGRADE_ORG": ORG,
            "RLGRADE_READ_TOKEN": READ,
            "RLGRADE_WRITE_TOKEN": WRITE,
            "GIT_CONFIG_GLOBAL": os.devnull,
            "no_proxy": "127.0.0.1",
        }
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.com"}
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield hub
        hub.shutdown()
