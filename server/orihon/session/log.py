"""The append-only file of a session. Memory holds a stub for each entry; the entry itself is read on demand."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from orihon.errors import UserError
from orihon.session.entries import FORMAT_VERSION, AnyEntry, Header, Usage

E = TypeVar("E", bound=AnyEntry)


class Stub(msgspec.Struct, gc=False):
    type: str
    id: int
    parent_id: int | None
    start: int
    length: int
    tokens: int  # The context's size after it, where the entry tells.
    dollars: float


class _Outline(msgspec.Struct, rename="camel"):
    """The few fields that a scan decodes. Skipping the rest is what makes a large log open quickly."""

    type: str
    id: int
    parent_id: int | None = None
    usage: Usage | None = None
    tokens_after: int = 0


class _Version(msgspec.Struct):
    version: int


_decode_outline = msgspec.json.Decoder(_Outline).decode
_decode_entry = msgspec.json.Decoder(AnyEntry).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError)


class Log:
    def __init__(self, path: Path, *, writable: bool) -> None:
        self.path = path
        self.header = Header(version=FORMAT_VERSION, session_id=path.parent.name, timestamp=0)
        self.stubs: dict[int, Stub] = {}
        self.head: int | None = None
        self.spent = Usage()
        self.damaged_lines: list[int] = []
        self._next_id = 1
        self._size = 0
        self._seeking = threading.Lock()  # Recall and the archive read from other threads.
        self._scan()
        self._file = path.open("r+b" if writable else "rb", buffering=0)
        if writable and path.stat().st_size > self._size:
            self._file.truncate(self._size)

    def append(self, entry: E, parent: int | None = None) -> E:
        """Write an entry after the head, or after `parent`, where 0 is the root."""
        entry.id, entry.timestamp = self._next_id, round(time.time(), 3)
        entry.parent_id = self.head if parent is None else parent or None
        line = msgspec.json.encode(entry) + b"\n"
        with self._seeking:
            try:
                self._file.seek(self._size)
                written = 0
                while written < len(line):
                    written += self._file.write(line[written:])
            except OSError as error:
                self._file.truncate(self._size)
                raise UserError(
                    f"The session could not be saved to {self.path}: {error.strerror}. Free some space, then continue.",
                    "continue",
                ) from error
        self._index(_decode_outline(line), len(line))
        return entry

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._seeking:
            self._file.close()

    def read(self, entry_id: int) -> AnyEntry | None:
        """None if there is no such entry, or its line is damaged."""
        stub = self.stubs.get(entry_id)
        if stub is None:
            return None
        with self._seeking:
            self._file.seek(stub.start)
            line = self._file.read(stub.length)
        try:
            entry: AnyEntry = _decode_entry(line)
        except _UNREADABLE:
            return None
        return entry

    def ancestry(self, entry_id: int | None) -> Iterator[Stub]:
        """That entry, its parent, and so on to the root."""
        while entry_id is not None and (stub := self.stubs.get(entry_id)):
            yield stub
            entry_id = stub.parent_id

    def of_type(self, kind: type[E], stubs: Iterator[Stub] | None = None) -> Iterator[E]:
        """The entries of one type among `stubs`. By default, those of every branch, newest first."""
        tag = kind.__struct_config__.tag
        for stub in reversed(list(self.stubs.values())) if stubs is None else stubs:
            if stub.type == tag and isinstance(entry := self.read(stub.id), kind):
                yield entry

    def _scan(self) -> None:
        with self.path.open("rb", buffering=1 << 20) as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    break  # Torn by a crash, so it was never acknowledged.
                try:
                    if number == 1 and b'"version"' in line:
                        self._read_header(line)
                    else:
                        self._index(_decode_outline(line), len(line))
                except _UNREADABLE:
                    self.damaged_lines += [number] if line.strip() else []
                    self._next_id += 1  # The archive may still have a file under the lost entry's id.
                    self._size += len(line)

    def _read_header(self, line: bytes) -> None:
        version = msgspec.json.decode(line, type=_Version).version
        if version > FORMAT_VERSION:
            raise UserError(
                f"This session was written by a newer Orihon (format {version}; this one reads up to "
                f"{FORMAT_VERSION}). Update Orihon to open it. Its file is unchanged."
            )
        self.header = msgspec.json.decode(line, type=Header)
        self._size += len(line)

    def _index(self, outline: _Outline, length: int) -> None:
        if outline.id in self.stubs:
            raise msgspec.DecodeError("a second entry with this id")
        parent = outline.parent_id
        if parent is not None and parent not in self.stubs:
            parent = self.head  # Its parent's line is damaged or gone.
        tokens, dollars = outline.tokens_after, 0.0
        if usage := outline.usage:
            self._spend(usage)
            tokens, dollars = usage.prompt + usage.output if outline.type == "assistant" else 0, usage.dollars or 0
        self.stubs[outline.id] = Stub(sys.intern(outline.type), outline.id, parent, self._size, length, tokens, dollars)
        self.head = outline.id
        self._next_id = max(self._next_id, outline.id + 1)
        self._size += length

    def _spend(self, usage: Usage) -> None:
        self.spent.input += usage.input
        self.spent.cache_read += usage.cache_read
        self.spent.cache_write += usage.cache_write
        self.spent.output += usage.output
        if usage.dollars is not None:
            self.spent.dollars = (self.spent.dollars or 0) + usage.dollars
