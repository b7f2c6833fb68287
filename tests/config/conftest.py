import pytest

from orihon.config.layers import Configuration


@pytest.fixture
def user_file(tmp_path):
    return tmp_path / "config.yml"


@pytest.fixture
def configure(tmp_path, user_file):
    """Writes the user's file and the workspace's, and loads them."""

    def load(user="", workspace=None, *, trusted=True, settings=None, workspace_settings=None):
        user_file.write_bytes(user if isinstance(user, bytes) else user.encode())
        if workspace is not None:
            (tmp_path / ".orihon").mkdir(exist_ok=True)
            (tmp_path / ".orihon" / "config.yml").write_text(workspace, "utf-8")
        return Configuration(
            tmp_path,
            trusted=trusted,
            settings=settings or {},
            workspace_settings=workspace_settings or {},
            user_file=user_file,
        )

    return load
