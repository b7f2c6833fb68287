"""Images, whole outputs and files' earlier contents, each named by the SHA-256 of its bytes."""

import hashlib
import shutil
from pathlib import Path

from orihon.session.private_files import make_folder, write_whole


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Blobs:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        return self.folder / name

    def read(self, name: str) -> bytes:
        return self.path(name).read_bytes()

    def put(self, data: bytes) -> str:
        name = digest(data)
        if not self.path(name).exists():
            write_whole(self.path(name), data)
        return name

    def adopt(self, file: Path) -> str:
        """Move in a file that may be too large for memory."""
        with file.open("rb") as source:
            name = hashlib.file_digest(source, "sha256").hexdigest()
        make_folder(self.folder)
        shutil.move(file, self.path(name))
        self.path(name).chmod(0o600)
        return name
