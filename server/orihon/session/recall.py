"""Ranked search over a session's whole history, on SQLite's FTS5. The index is derived, and can be deleted."""

import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from orihon.session import entries as e
from orihon.session.archive import file_name
from orihon.session.context import SAID
from orihon.session.history import one_line
from orihon.session.log import Stub
from orihon.session.messages import calls_of, text_of
from orihon.session.session import Session
from orihon.session.transcript import anchor, arguments_text, is_secret

HITS = 8
EXCERPT = 200  # Characters.
QUERY_WORDS = 24
CHUNK = 1 << 16  # A huge output is indexed in pieces of this many bytes, so a hit reads only one.
CHUNK_BITS = 20  # A row's id is its entry's, then its chunk's number.
BATCH = 500  # Entries in one transaction, so that an interrupted build is not lost.

# These scripts put no spaces between words, so each character is indexed as a word and a query is a phrase.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]")
_WORD = re.compile(r"[^\W_]+")
_indexing = threading.Lock()


class _Hit(NamedTuple):
    session: Session
    entry: e.Said
    chunk: int


def update_index(session: Session) -> None:
    """Index what is new. It blocks, so call it in a thread."""
    with _indexing:
        try:
            _index_new_entries(session)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_CORRUPT_VTAB"):
                raise
            _index_file(session).unlink()
            _index_new_entries(session)


def recall(session: Session, query: str) -> str:
    """The best matches, each with its turn and its place in the archive. It blocks, so call it in a thread."""
    words = [word for word in query.split() if _WORD.search(word)][:QUERY_WORDS]
    if not words:
        return "Give some words to look for: a name, a path, or part of an error."
    sessions = list(session.lineage())
    for searched in sessions:
        update_index(searched)
    hits: dict[tuple[str, int], _Hit] = {}
    for expression in _expressions(words):
        for searched in sessions:
            for hit in islice(_search(searched, expression, hits), HITS - len(hits)):
                hits[searched.id, hit.entry.id] = hit
        if hits:
            break
    if not hits:
        return "Nothing in this session's history matches. Try fewer or other words."
    return "\n".join(_describe(hit, words, earlier=hit.session is not session) for hit in hits.values())


def _expressions(words: list[str]) -> Iterator[str]:
    """FTS5 queries from strict to loose. Only letters and digits get into one, so the text is never syntax."""
    phrases = [" ".join(_WORD.findall(_spaced(word))) for word in words]
    yield f'"{" ".join(phrases)}"'
    yield " AND ".join(f'"{phrase}"*' for phrase in phrases)
    parts = [part for phrase in phrases for part in _parts(phrase)][: 2 * QUERY_WORDS]
    yield " OR ".join(f'"{part}"' for part in parts)


def _parts(phrase: str) -> list[str]:
    """Its words; for unspaced text, each pair of characters, since most of its words are that long."""
    words = phrase.split()
    if len(words) > 1 and _UNSPACED.search(phrase):
        return [f"{first} {second}" for first, second in pairwise(words)]
    return words


def _search(session: Session, expression: str, known: dict[tuple[str, int], _Hit]) -> Iterator[_Hit]:
    """Matches on the session's branch, best first, and those that have left the context before those still in it."""
    with closing(_connect(session)) as database:
        ranked = database.execute("SELECT rowid FROM history WHERE history MATCH ? ORDER BY rank", (expression,))
        rows = [divmod(row, 1 << CHUNK_BITS) for (row,) in ranked]
    on_branch = {stub.id for stub in session.log.ancestry(session.log.head)} if rows else set()
    visible = _visible(session)
    for entry_id, chunk in sorted(rows, key=lambda row: row[0] in visible and not row[1]):
        wanted = entry_id in on_branch and entry_id > session.log.header.inherited
        if wanted and (session.id, entry_id) not in known and isinstance(entry := session.log.read(entry_id), e.Said):
            yield _Hit(session, entry, chunk)


def _visible(session: Session) -> set[int]:
    return {message.entry.id for message in session.context.messages if message.placeholder is None}


def _describe(hit: _Hit, words: list[str], *, earlier: bool) -> str:
    session, entry, chunk = hit
    text = _chunk(session, entry, chunk)
    at = _best_offset(text, words)
    start = max(text.rfind("\n", 0, at) + 1, at - EXCERPT // 3)
    excerpt = text[start : start + EXCERPT].partition("\n")[0].strip()
    who = one_line(entry) if isinstance(entry, e.Result) else entry.__struct_config__.tag
    turn = f"turn {entry.turn}{' of an earlier session' if earlier else ''}"
    if not chunk and not earlier and entry.id in _visible(session):
        return f"{turn} · {who} · still in the context\n  {excerpt}"
    file, line = _place(hit, excerpt, text.count("\n", 0, at))
    return f"{turn} · {who} · `{session.archive.pointer(file.name)}` line {line}\n  {excerpt}"


def _place(hit: _Hit, excerpt: str, lines_into_chunk: int) -> tuple[Path, int]:
    session, entry, chunk = hit
    folds = session.log.of_type(e.Compaction, _folds_after(session, entry.id))
    fold = None if chunk else next((f for f in folds if f.span and f.span[0] <= entry.id <= f.span[1]), None)
    file = (fold and session.transcript_file(fold)) or session.archive.ensure(file_name(entry))
    if file is None:
        raise FileNotFoundError(f"The archive's file for turn {entry.turn} could not be made.")
    if chunk:
        with file.open("rb") as whole:
            return file, sum(whole.read(CHUNK).count(b"\n") for _ in range(chunk - 1)) + lines_into_chunk + 1
    content = file.read_bytes()
    start = content.find(f"\n{anchor(entry.id)}\n".encode()) + 1
    return file, content.count(b"\n", 0, max(start, content.find(excerpt.encode(), start))) + 1


def _folds_after(session: Session, entry_id: int) -> Iterator[Stub]:
    later = [
        stub for stub in session.log.ancestry(session.log.head) if stub.type == "compaction" and stub.id > entry_id
    ]
    return reversed(later)


def _best_offset(text: str, words: list[str]) -> int:
    """Where the whole query stands, else its longest word, else the longest part of one."""
    parts = [part for word in words for part in _parts(" ".join(_WORD.findall(_spaced(word))))]
    needles = [" ".join(words), *sorted(words, key=len, reverse=True), *sorted(parts, key=len, reverse=True)]
    for needle in needles:
        if match := re.search(re.escape(needle).replace("\\ ", r"\s?"), text, re.IGNORECASE):
            return match.start()
    return 0


def _index_new_entries(session: Session) -> None:
    with closing(_connect(session)) as database:
        (done,) = database.execute("PRAGMA user_version").fetchone()
        new = [stub.id for stub in list(session.log.stubs.values()) if stub.id > done and stub.type in SAID]
        for at in range(0, len(new), BATCH):
            with database:
                database.execute("BEGIN IMMEDIATE")
                rows = (row for entry_id in new[at : at + BATCH] for row in _rows(session, entry_id))
                database.executemany("INSERT INTO history(rowid, text) VALUES (?, ?)", rows)
                database.execute(f"PRAGMA user_version = {new[at : at + BATCH][-1]}")


def _rows(session: Session, entry_id: int) -> Iterator[tuple[int, str]]:
    entry = session.log.read(entry_id)
    # A search must not find earlier searches for the same words.
    if not isinstance(entry, e.Said) or (isinstance(entry, e.Result) and (entry.tool == "recall" or is_secret(entry))):
        return
    if isinstance(entry, e.Assistant) and entry.discarded:
        return
    whole = session.blobs.path(entry.outcome.whole) if isinstance(entry, e.Result) and entry.outcome.whole else None
    for chunk in range(1, whole.stat().st_size // CHUNK + 2) if whole and whole.exists() else [0]:
        yield entry_id << CHUNK_BITS | chunk, _spaced(_chunk(session, entry, chunk))


def _chunk(session: Session, entry: e.Said, chunk: int) -> str:
    """Chunk 0 is the entry's own text. Those of a whole output count from 1."""
    if isinstance(entry, e.Result) and entry.outcome.whole and chunk:
        with session.blobs.path(entry.outcome.whole).open("rb") as whole:
            whole.seek((chunk - 1) * CHUNK)
            return whole.read(CHUNK + EXCERPT).decode(errors="replace")  # The overlap saves a word on the boundary.
    if isinstance(entry, e.User):
        return "\n".join([entry.text, *(attached.text for attached in entry.attached if not attached.secret)])
    if isinstance(entry, e.Assistant):
        secret = session.archive.secret_calls(entry)
        calls = [call for call in calls_of(entry) if call["name"] != "recall" and call["id"] not in secret]
        return "\n".join([text_of(entry), *map(arguments_text, calls)])
    return text_of(entry)


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)


def _index_file(session: Session) -> Path:
    return session.folder / "recall.sqlite"


def _connect(session: Session) -> sqlite3.Connection:
    _index_file(session).touch(0o600)
    database = sqlite3.connect(_index_file(session), timeout=60)
    database.execute("CREATE VIRTUAL TABLE IF NOT EXISTS history USING fts5(text, content='')")
    return database
