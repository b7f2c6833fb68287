"""What the sessions of one workspace share: where their archives go, and what may never be stored."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

IN_WORKSPACE = Path(".orihon", "archive")


class Site(NamedTuple):
    workspace: Path
    beside_logs: Path
    archives_in_workspace: Callable[[], bool]  # The user's setting, which can change at any time.
    mask: Callable[[str], str]  # Takes out the API keys.

    def archive_folder(self, session_id: str) -> Path:
        if self.archives_in_workspace() and fits_in_workspace(self.workspace, session_id):
            return self.workspace / IN_WORKSPACE / session_id
        return self.beside_logs / session_id

    def every_archive(self, session_id: str) -> list[Path]:
        """A session has two if the setting was changed."""
        folders = (self.workspace / IN_WORKSPACE / session_id, self.beside_logs.resolve() / session_id)
        return [folder for folder in folders if folder.is_dir() and folder.resolve() == folder]


def fits_in_workspace(workspace: Path, session_id: str) -> bool:
    """Whether the archive's place there can be written, and no link leads elsewhere on the way."""
    wanted = workspace / IN_WORKSPACE / session_id
    nearest = next(folder for folder in (wanted, *wanted.parents) if os.path.lexists(folder))
    inside = nearest.is_relative_to(workspace) and nearest.is_dir() and nearest.resolve() == nearest
    return inside and os.access(nearest, os.W_OK)
