"""What the user chose to always allow in one workspace."""

from pathlib import Path

import msgspec

from orihon.session.private_files import write_whole


class Grants:
    """Nothing is cached, so all windows agree, and deleting a line of the file takes effect at once."""

    def __init__(self, state_folder: Path) -> None:
        self._path = state_folder / "allowed.json"

    def values(self, kind: str) -> list[str]:
        return self._load().get(kind, [])

    def has(self, kind: str, value: str) -> bool:
        return value in self.values(kind)

    def add(self, kind: str, value: str) -> None:
        grants = self._load()
        grants[kind] = sorted({*grants.get(kind, []), value})
        write_whole(self._path, msgspec.json.format(msgspec.json.encode(grants)) + b"\n")

    def _load(self) -> dict[str, list[str]]:
        try:
            return msgspec.json.decode(self._path.read_text("utf-8-sig"), type=dict[str, list[str]])
        except (OSError, ValueError, msgspec.DecodeError):
            return {}  # A damaged file allows nothing.
