"""The files that hold what left the context. Each is made from the log alone, so a missing one can be made again."""

import os
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from orihon.session import transcript
from orihon.session.blobs import Blobs
from orihon.session.context import SAID
from orihon.session.entries import Assistant, Compaction, Note, Result, Said, User
from orihon.session.log import Log
from orihon.session.messages import images_of
from orihon.session.private_files import write_whole
from orihon.session.transcript import image_name, is_secret, output_name

INDEX = "index.md"
EXPORT = "export.md"
IN_WORKSPACE = Path(".orihon", "archive")
_ENTRY_FILE = re.compile(r"(\d{1,12})\.(txt|md)")
_BLOB_FILE = re.compile(r"([0-9a-f]{16})\.\w+")


def file_name(entry: Said) -> str:
    """The file that holds one message whole."""
    if not isinstance(entry, Result) or entry.outcome.images:
        return f"{entry.id}.md"
    return output_name(entry.outcome.whole) if entry.outcome.whole else f"{entry.id}.txt"


def transcript_name(turns: tuple[int, int], span: tuple[int, int]) -> str:
    return f"{transcript.turn_range(*turns).replace(' ', '-')}.{span[0]}-{span[1]}.md"


def name_in(pointer: str) -> str:
    return pointer.rpartition("/")[2]


def fits_in_workspace(workspace: Path, session_id: str) -> bool:
    """Whether the archive's place there can be written, and is not a link out of it."""
    wanted = workspace / IN_WORKSPACE / session_id
    nearest = next(folder for folder in (wanted, *wanted.parents) if os.path.lexists(folder))
    return nearest.is_dir() and os.access(nearest, os.W_OK) and nearest.resolve().is_relative_to(workspace)


class Archive:
    def __init__(self, log: Log, blobs: Blobs, workspace: Path, beside_log: Path) -> None:
        self._log, self._blobs, self._workspace, self._beside_log = log, blobs, workspace, beside_log
        self.title = ""
        self.place(in_workspace=True)

    def place(self, *, in_workspace: bool) -> None:
        name = self._log.header.session_id
        in_workspace = in_workspace and fits_in_workspace(self._workspace, name)
        self.folder = (self._workspace / IN_WORKSPACE if in_workspace else self._beside_log) / name

    def pointer(self, name: str) -> str:
        """A path that `read` takes as it stands. It is relative where it can be, to outlast a rename."""
        path = self.folder / name
        return (path if self.folder.parent == self._beside_log else path.relative_to(self._workspace)).as_posix()

    def save(self, compaction: Compaction) -> None:
        """Write all that a compaction takes out of the context. It is not in the log yet."""
        self._save_files(compaction, anew=True)
        self._write_index(compaction)

    def save_output(self, blob: str) -> str:
        self._copy(output_name(blob), blob)
        if not (self.folder / INDEX).exists():
            self._write_index()
        return self.pointer(output_name(blob))

    def restore(self, in_context: Iterable[Said | Compaction]) -> None:
        """Make every missing file again. The index comes last, since it is the sign that all is there."""
        for compaction in self._log.of_type(Compaction):
            self._save_files(compaction, anew=False)
        for entry in in_context:
            self._save_blobs(entry)
        self._write_index()

    def ensure(self, name: str) -> Path | None:
        """The file of that name, made again if it is missing. None if this log has nothing under that name."""
        path = self.folder / name
        if path.is_file() and not path.is_symlink():
            return path
        if name == INDEX:
            self.restore(())
        elif match := _ENTRY_FILE.fullmatch(name):
            self._save_entry(int(match[1]))
        elif match := _BLOB_FILE.fullmatch(name):
            for blob in self._blobs.folder.glob(f"{match[1]}*"):
                self._copy(name, blob.name)
        elif fold := next((f for f in self._log.of_type(Compaction) if name_in(f.transcript or "") == name), None):
            self._save_transcript(fold)
        return path if path.is_file() and not path.is_symlink() else None

    def export(self, path: Path | None) -> Path:
        """The whole branch as one transcript: at `path`, or else in the archive."""
        said = self.said_between(0, self._log.head or 0)
        for entry in said:
            self._save_blobs(entry)
        text = (
            "\n\n".join(
                [f"# {transcript.code(self.title or 'Untitled')}", *transcript.render_turns(said, self.pointer)]
            )
            + "\n"
        )
        if path:
            write_whole(path, text.encode())
        else:
            self._write(EXPORT, text)
        return path or self.folder / EXPORT

    def said_between(self, first: int, last: int) -> list[Said]:
        """The messages on the branch that leads to `last`, from `first` on."""
        said: list[Said] = []
        for stub in self._log.ancestry(max((at for at in self._log.stubs if at <= last), default=None)):
            if stub.id < first:
                break
            entry = self._log.read(stub.id) if stub.type in SAID else None
            if isinstance(entry, User | Note | Result) or (isinstance(entry, Assistant) and not entry.discarded):
                said.append(entry)
        return said[::-1]

    def secret_calls(self, reply: Assistant) -> set[str]:
        """The ids of a reply's calls whose results turned out to be secret."""
        later = (self._log.stubs.get(at) for at in range(reply.id + 1, (self._log.head or 0) + 1))
        batch = takewhile(lambda stub: stub.type != "assistant", filter(None, later))
        return {result.call_id for result in self._log.of_type(Result, batch) if result.outcome.secret}

    def _save_files(self, compaction: Compaction, *, anew: bool) -> None:
        if compaction.transcript and (anew or not (self.folder / name_in(compaction.transcript)).exists()):
            self._save_transcript(compaction)
        for entry_id in compaction.placeholders:
            self._save_entry(entry_id)
        for command in compaction.keepsakes.commands if compaction.keepsakes else ():
            self.ensure(name_in(command.pointer))

    def _save_transcript(self, fold: Compaction) -> None:
        if not fold.span or not fold.transcript or 0 < fold.id <= self._log.header.inherited:
            return  # It folded nothing, or it did so in the session that this one was handed off from.
        said = self.said_between(*fold.span)
        for entry in said:
            self._save_blobs(entry)
        folds = [*self._log.of_type(Compaction, self._log.ancestry(fold.parent_id or self._log.head))][::-1]
        files = [(f.turns, name_in(f.transcript)) for f in (*folds, fold) if f.turns and f.transcript]

        def file_of(turn: int) -> str | None:
            return next((name for (first, last), name in files if first <= turn <= last), None)

        self._write(name_in(fold.transcript), transcript.render_transcript(fold, said, self.pointer, file_of))

    def _save_entry(self, entry_id: int) -> None:
        entry = self._log.read(entry_id)
        if not isinstance(entry, Said):
            return
        self._save_blobs(entry)
        name = file_name(entry)
        if (self.folder / name).exists():
            return
        if not isinstance(entry, Result):
            secret_calls = self.secret_calls(entry) if isinstance(entry, Assistant) else set()
            self._write(name, "\n\n".join(transcript.render_entry(entry, self.pointer, secret_calls)) + "\n")
        elif entry.outcome.images and not entry.outcome.secret:
            self._write(name, "\n\n".join(transcript.render_entry(entry, self.pointer, set())) + "\n")
        elif not entry.outcome.secret:
            self._write(name, entry.outcome.text)

    def _save_blobs(self, entry: Said | Compaction) -> None:
        if isinstance(entry, Compaction) or is_secret(entry):
            return
        for image in images_of(entry):
            self._copy(image_name(image), image.blob)
        if isinstance(entry, Result) and entry.outcome.whole:
            self._copy(output_name(entry.outcome.whole), entry.outcome.whole)

    def _write_index(self, *pending: Compaction) -> None:
        compactions = [*self._log.of_type(Compaction)][::-1]
        parent = self._log.header.handed_off_from
        earlier = f"{self.pointer('').rpartition('/')[0]}/{parent}/{INDEX}" if parent else None
        own = [compaction for compaction in compactions if compaction.id > self._log.header.inherited]
        self._write(INDEX, transcript.render_index(self.title, [*own, *pending], earlier))

    def _copy(self, name: str, blob: str) -> None:
        if not (self.folder / name).exists() and self._blobs.path(blob).exists():
            self._write(name, self._blobs.path(blob))

    def _write(self, name: str, content: str | Path) -> None:
        for ignore_file in (self.folder.parent / ".gitignore", self.folder.parent / ".ignore"):
            if not ignore_file.exists():
                write_whole(ignore_file, b"*\n")
        write_whole(self.folder / name, content.encode() if isinstance(content, str) else content)
