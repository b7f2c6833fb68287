"""Long output is cut once, before the model first sees it, and kept whole in the archive."""

import asyncio
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

from orihon.session.private_files import make_folder
from orihon.tools.host import Host
from orihon.tools.places import SECRET_SUFFIX

OUTPUT_LIMIT = 32 * 1024
HEAD_BYTES = 4 * 1024
TAIL_BYTES = 8 * 1024  # Errors and totals come last.
FLOOD_LIMIT = 256 * 1024 * 1024  # A command that prints more is stopped before it fills the disk.
FLOODED = f"stopped after {FLOOD_LIMIT >> 20} MB of output"


class Spool:
    """Collects output of any size in little memory."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._file: IO[bytes] | None = None
        self._path: Path | None = None
        self._head = b""  # All of it, until it passes the limit.
        self._tail = b""
        self._newlines = 0
        self.size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._file and self._path:
            with suppress(OSError):  # A full disk has been reported by the write that met it.
                self._file.close()
            with suppress(OSError):  # Windows refuses while a cancelled `cut` still reads it.
                self._path.unlink()

    def write(self, data: bytes) -> None:
        self.size += len(data)
        self._newlines += data.count(b"\n")
        self._tail = (self._tail + data[-TAIL_BYTES:])[-TAIL_BYTES:]
        if self._file:
            self._file.write(data)
            return
        self._head += data
        if self.size > OUTPUT_LIMIT:
            make_folder(self._host.session_folder)
            descriptor, name = tempfile.mkstemp(dir=self._host.session_folder, prefix="output-")
            self._file, self._path = os.fdopen(descriptor, "wb"), Path(name)
            self._file.write(self._head)

    async def cut(self, secret: bool) -> tuple[str, str | None]:
        """The text for the model, and the blob of the whole if that went to the archive."""
        if secret or not (self._file and self._path):
            return self.cut_in_place(secret), None
        self._file.close()
        blob = await asyncio.to_thread(self._host.blobs.adopt, self._path)
        return self._excerpt(await asyncio.to_thread(self._host.archive_output, blob)), blob

    def cut_in_place(self, secret: bool) -> str:
        """The text for the model. The whole stays in the session's folder, so this takes no time whatever its size."""
        if not (self._file and self._path):
            return self._head.decode(errors="replace")
        self._file.close()
        return self._excerpt(self._path.rename(self._path.with_suffix(SECRET_SUFFIX if secret else ".txt")).as_posix())

    def _excerpt(self, pointer: str) -> str:
        # Each is cut at a line's end, unless that would cost over half of it.
        head_end = self._head.rfind(b"\n", HEAD_BYTES // 2, HEAD_BYTES)
        head = self._head[: head_end if head_end >= 0 else HEAD_BYTES]
        tail = self._tail[self._tail.find(b"\n", 0, TAIL_BYTES // 2) + 1 :]
        lines = self._newlines + (not self._tail.endswith(b"\n"))
        gap = f"[Cut from {lines} lines, {self.size} bytes; full text in `{pointer}`]"
        return f"{head.decode(errors='replace')}\n{gap}\n{tail.decode(errors='replace')}"
