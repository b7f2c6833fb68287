"""One open session: its log, and the context and archive that follow from it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from filelock import BaseFileLock

from orihon.errors import UserError
from orihon.session.archive import INDEX, Archive, name_in
from orihon.session.blobs import Blobs
from orihon.session.context import EDITS, Context, derive
from orihon.session.entries import AnyEntry, Compaction, Result, Title, User
from orihon.session.log import E, Log
from orihon.session.private_files import write_whole
from orihon.session.text import first_line

LOG = "log.jsonl"
TITLE = "title"  # A copy, so that listing sessions opens no log.


class Session:
    def __init__(
        self, folder: Path, workspace: Path, lock: BaseFileLock | None, read_other: Callable[[str], "Session | None"]
    ) -> None:
        """Without its lock, a session can only be read."""
        self.id, self.folder = folder.name, folder
        self._workspace, self._lock, self._read_other = workspace, lock, read_other
        self.log = Log(folder / LOG, writable=lock is not None)
        self.log.header.session_id = self.id
        self.blobs = Blobs(folder / "blobs")
        self.archive = Archive(self.log, self.blobs, workspace, folder.parent.parent / "archive")
        self.context = derive(self.log, self.blobs)
        self._has_archive = any(stub.type == "compaction" for stub in self.log.stubs.values()) or any(
            isinstance(message.entry, Result) and message.entry.outcome.whole for message in self.context.messages
        )
        named = next(self.log.of_type(Title), None) or next(self.log.of_type(User, iter(self.log.stubs.values())), None)
        self.title = ""
        if named:
            self._entitle(named)

    @property
    def read_only(self) -> bool:
        return self._lock is None

    def require_writable(self) -> None:
        if self.read_only:
            raise UserError("This session is open in another window. Close it there, or fork it here.", "fork")

    def append(self, entry: E, parent: int | None = None) -> E:
        self.require_writable()
        if isinstance(entry, Title) or (isinstance(entry, User) and not self.title):
            self._entitle(entry)
        self.log.append(entry, parent)
        if isinstance(entry, EDITS):
            self.context = derive(self.log, self.blobs)
        else:
            self.context.add(entry)
        if isinstance(entry, Compaction) or (isinstance(entry, Result) and entry.outcome.whole):
            self._has_archive = True
        return entry

    def imagine(self, *entries: AnyEntry) -> Context:
        return derive(self.log, self.blobs, entries)

    @cached_property
    def _parent(self) -> "Session | None":
        parent = self.log.header.handed_off_from
        return self._read_other(parent) if parent else None

    def lineage(self) -> Iterator["Session"]:
        """This session, then each that it was handed off from."""
        session: Session | None = self
        while session:
            yield session
            session = session._parent

    def archived_file(self, path: Path) -> Path | None:
        """The file that a pointer means, made again if it is missing, wherever the archive is now."""
        owners = (self.id, *self.log.header.origins)
        if path.name in owners and path.parent.name == "archive":
            return next((s.archive.folder for s in self.lineage() if s.id == path.name), self.archive.folder)
        owner = path.parent.name
        if owner not in owners or path.parent.parent.name != "archive":
            return None
        sessions = [self] if owner == self.id else sorted(self.lineage(), key=lambda session: session.id != owner)
        return next((file for session in sessions if (file := session.archive.ensure(path.name))), None)

    def transcript_file(self, fold: Compaction) -> Path | None:
        names = [name_in(fold.transcript)] if fold.transcript else []
        return next((file for name in names for s in self.lineage() if (file := s.archive.ensure(name))), None)

    @property
    def archive_is_missing(self) -> bool:
        return self._has_archive and not (self.archive.folder / INDEX).exists()

    def restore_archive(self) -> None:
        for session in self.lineage():
            session.archive.restore([message.entry for message in session.context.messages])

    def close(self) -> None:
        if parent := self.__dict__.get("_parent"):
            parent.close()
        self.log.close()
        if self._lock:
            self._lock.release()

    def _entitle(self, entry: Title | User) -> None:
        title = first_line(entry.title if isinstance(entry, Title) else entry.text) or "Untitled"
        copy = self.folder / TITLE
        if not self.read_only and not (copy.exists() and copy.read_bytes() == title.encode()):
            write_whole(copy, title.encode())
        self.title = self.archive.title = title
