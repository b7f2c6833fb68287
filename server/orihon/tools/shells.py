"""The user's shell and environment."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import PureWindowsPath

from orihon.config.settings import Settings
from orihon.errors import UserError
from orihon.model.credentials import KEY_VARIABLES
from orihon.model.masking import real_keys

_POWERSHELL = ("-NoProfile", "-NonInteractive", "-Command")
_FLAGS = {"pwsh": _POWERSHELL, "powershell": _POWERSHELL, "cmd": ("/d", "/c")}


def shell_program(settings: Settings) -> str:
    if settings.shell:
        return settings.shell
    if sys.platform == "win32":
        return shutil.which("pwsh") or "powershell"
    return os.environ.get("SHELL") or shutil.which("bash") or "/bin/sh"


def shell_arguments(settings: Settings, command: str) -> list[str]:
    program = shell_program(settings)
    if not shutil.which(program):
        raise UserError(f"The shell {program} was not found. Name another in the `shell` setting.", "open_settings")
    return [program, *_FLAGS.get(_name(program), ("-c",)), command]


def speaks_posix(program: str) -> bool:
    """Whether Bash's grammar reads a plain command as this shell does."""
    return _name(program) in ("sh", "bash", "dash", "ash", "ksh", "zsh")


def environment(secrets: Sequence[str]) -> dict[str, str]:
    keys = real_keys(secrets)
    return {
        name: value
        for name, value in os.environ.items()
        if name not in KEY_VARIABLES and not any(key in value for key in keys)
    }


def _name(program: str) -> str:
    return PureWindowsPath(program).stem.lower()  # It splits at either kind of slash.
