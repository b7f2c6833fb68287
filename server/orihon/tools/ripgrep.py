"""Runs ripgrep over the part of the workspace that a path and a glob pick out."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from orihon.errors import UserError
from orihon.tools.documents import missing, size_on_disk
from orihon.tools.host import Host
from orihon.tools.permissions import check_read
from orihon.tools.places import Place, locate
from orihon.tools.process import CAPTURE_LIMIT, capture

SEARCH_SECONDS = 60
SEARCH_BYTES = 4 * 1024 * 1024
STOPPED = "[Stopped early: narrow the search]"
_LITERAL_FOLDERS = re.compile(r"(?!!)([^*?\[{]*/)(.*)", re.DOTALL)
_EVERYTHING = ("", "*", "**", "**/*", "/", "/**", "/**/*")


class Scope(NamedTuple):
    place: Place  # A folder, or one file.
    options: list[str]

    @property
    def prefix(self) -> str:
        """Turns a path that ripgrep prints for a folder into a label."""
        return "" if self.place.label == "." else self.place.label.rstrip("/") + "/"


class Found(NamedTuple):
    text: str
    whole: bool


async def scopes(host: Host, path: str, glob: str) -> list[Scope]:
    """One for each root, or one for the path if the user allows it."""
    if literal := _LITERAL_FOLDERS.fullmatch(glob):
        path, glob = str(Path(path, literal[1])), "/" + literal[2]
    # A glob overrides ignore files, so one that matches every folder would let in all of node_modules.
    options = [] if glob in _EVERYTHING else [f"--glob={glob}"]
    found = []
    for given in [path] if path else map(str, host.roots):
        place = locate(host, given)
        await check_read(host, place, "Search")
        if not place.path.is_dir() and size_on_disk(place) is None:
            raise missing(place)
        if place.kept or "/.orihon/archive/" in f"{place.path.as_posix()}/" or not place.path.is_dir():
            found.append(Scope(place, [*options, "--no-ignore", "--text"]))
        else:
            found.append(Scope(place, [*options, "--glob=!/archive"] if place.path.name == ".orihon" else options))
    return found


async def search(host: Host, scope: Scope, options: Sequence[str]) -> Found:
    path = scope.place.path
    folder, operand = (path, ".") if path.is_dir() else (path.parent, f"./{path.name}")
    return await ripgrep(host.ripgrep, folder, [*options, *scope.options], operand, host.secrets, SEARCH_BYTES)


async def ripgrep(
    program: str | None,
    folder: Path,
    options: Sequence[str],
    operand: str = ".",
    secrets: Sequence[str] = (),
    limit: int = CAPTURE_LIMIT,
) -> Found:
    """Each path that it prints starts with `./` and ends with a NUL. Links are not followed."""
    program = (program and shutil.which(program)) or shutil.which("rg")
    if not program:
        raise UserError(
            "ripgrep is not installed. Install it with `apt install ripgrep`, `brew install ripgrep` "
            "or `winget install BurntSushi.ripgrep.MSVC`."
        )
    common = ["--no-config", "--hidden", "--no-require-git", "--no-messages", "--null", "--path-separator=/"]
    arguments = [program, *common, *options, "--glob=!.git", "--glob=!**/.orihon/archive", "--", operand]
    done = await capture(arguments, folder, secrets, timeout=SEARCH_SECONDS, limit=limit)
    if done.exit_code == 2 and done.stderr and not done.stdout:
        raise UserError(done.stderr.decode(errors="replace").strip())
    return Found(done.stdout.decode(errors="replace"), done.whole and done.exit_code is not None)


def listed(found: Found) -> list[str]:
    """The paths that `--files` or `--files-with-matches` printed."""
    return [path[2:] for path in found.text.split("\0")[:-1]]
