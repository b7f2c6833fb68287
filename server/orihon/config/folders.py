"""Where Orihon keeps the user's own files."""

from pathlib import Path

import platformdirs


def config_folder() -> Path:
    return platformdirs.user_config_path("orihon", appauthor=False)


def state_folder() -> Path:
    return platformdirs.user_state_path("orihon", appauthor=False)
