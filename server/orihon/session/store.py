"""A workspace's sessions: making, listing, opening, copying and deleting them."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from filelock import BaseFileLock, FileLock, Timeout

from orihon.errors import UserError
from orihon.session.archive import IN_WORKSPACE
from orihon.session.context import live_stubs
from orihon.session.entries import FORMAT_VERSION, AnyEntry, Compaction, Header, Result, Said, Title, TurnEnd
from orihon.session.messages import images_of
from orihon.session.private_files import make_folder, write_whole
from orihon.session.session import LOG, TITLE, Session
from orihon.session.views import SessionInfo
from orihon.session.workspace_key import workspace_folder

_SESSION_ID = re.compile(r"[0-9a-f]{8}")  # Short, since every pointer holds one.
_NOT_HANDED_OFF = frozenset({"spend", "queue", "title", "label", "branch"})


class Store:
    def __init__(self, state: Path, workspace: Path) -> None:
        self.workspace = workspace
        self.folder = workspace_folder(state, workspace)
        self._sessions = self.folder / "sessions"

    def create(self) -> Session:
        return self.open(self._begin(Header(version=FORMAT_VERSION, session_id="", timestamp=0), []).name)

    def open(self, session_id: str) -> Session:
        """Read-only, if another process has it."""
        folder = self._existing(session_id)
        lock = _lock(folder)
        try:
            return Session(folder, self.workspace, lock, self._read)
        except BaseException:
            if lock:
                lock.release()
            raise

    def list(self) -> list[SessionInfo]:
        """Those in which something was said, newest first."""
        found = []
        for title in self._sessions.glob(f"*/{TITLE}"):
            try:
                name, updated = title.read_text("utf-8", "replace"), title.with_name(LOG).stat().st_mtime
            except FileNotFoundError:
                continue  # Another window is deleting it.
            found.append(SessionInfo(session_id=title.parent.name, title=name, updated=updated))
        return sorted(found, key=lambda info: -info.updated)

    def fork(self, session: Session) -> Session:
        """A copy of the whole log, which outlives the original."""
        header = msgspec.structs.replace(session.log.header, origins=[*session.log.header.origins, session.id])
        with session.log.path.open("rb") as source:
            folder = self._begin(header, (line for at, line in enumerate(source) if at or b'"version"' not in line))
        _share_blobs(session, folder, [blob.name for blob in session.blobs.folder.glob("*")])
        fork = self.open(folder.name)
        fork.append(Title(title=f"Fork of {session.title}"))
        return fork

    def hand_off(self, session: Session) -> Session:
        """A new session that starts from just what this one's context needs. Entries keep their ids."""
        log = session.log
        stubs = live_stubs(session.context, [*log.ancestry(log.head)][::-1])
        kept = [entry for stub in stubs if stub.type not in _NOT_HANDED_OFF and (entry := log.read(stub.id))]
        for parent, entry in zip([None, *kept], kept, strict=False):
            entry.parent_id = parent.id if parent else None
            if isinstance(entry, TurnEnd):
                entry.changes = []  # They are reverted from the session that made them.
        header = Header(version=FORMAT_VERSION, session_id="", timestamp=0, handed_off_from=session.id)
        header.inherited, header.origins = kept[-1].id, [*log.header.origins, session.id]
        folder = self._begin(header, (msgspec.json.encode(entry) + b"\n" for entry in kept))
        _share_blobs(session, folder, [name for entry in kept for name in _blobs_of(entry)])
        successor = self.open(folder.name)
        successor.append(Title(title=f"{session.title.removesuffix(' (continued)')[:68]} (continued)"))
        return successor

    def delete(self, session_id: str) -> None:
        folder = self._existing(session_id)
        lock = _lock(folder)
        if not lock:
            raise UserError("This session is open in another window. Close it there, then delete it.")
        try:
            for archive in (self.workspace / IN_WORKSPACE / session_id, self.folder / "archive" / session_id):
                if archive.is_dir() and not archive.is_symlink():
                    shutil.rmtree(archive)
            (folder / LOG).unlink()
        finally:
            lock.release()
        shutil.rmtree(folder)

    def _begin(self, header: Header, lines: Iterable[bytes]) -> Path:
        while (folder := self._sessions / secrets.token_hex(4)).exists():
            pass
        header.session_id, header.timestamp = folder.name, round(time.time(), 3)
        write_whole(folder / LOG, msgspec.json.encode(header) + b"\n")
        try:
            with (folder / LOG).open("ab") as log:
                log.writelines(lines)
        except OSError:
            shutil.rmtree(folder)
            raise
        return folder

    def _existing(self, session_id: str) -> Path:
        folder = self._sessions / session_id
        if not _SESSION_ID.fullmatch(session_id) or not (folder / LOG).is_file():
            raise UserError(f"This workspace has no session {session_id[:40]!r}. Resume another, or start a new one.")
        return folder

    def _read(self, session_id: str) -> Session | None:
        try:
            return Session(self._existing(session_id), self.workspace, None, self._read)
        except UserError:
            return None  # The user has deleted it.


def _lock(folder: Path) -> BaseFileLock | None:
    lock = FileLock(folder / "lock", blocking=False, thread_local=False, mode=0o600)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock


def _blobs_of(entry: AnyEntry) -> Iterator[str]:
    if isinstance(entry, Said | Compaction):
        yield from (image.blob for image in images_of(entry))
    if isinstance(entry, Result):
        file = entry.outcome.file
        yield from filter(None, (entry.outcome.whole, *((file.before, file.digest) if file else ())))


def _share_blobs(source: Session, folder: Path, names: Iterable[str]) -> None:
    make_folder(folder / "blobs")
    for name in set(names):
        if source.blobs.path(name).exists():
            os.link(source.blobs.path(name), folder / "blobs" / name)  # Blobs never change, so both can hold one.
