"""What the user can ask about a session: its context, its bill, its archive and its whole text."""

from itertools import pairwise
from pathlib import Path

from orihon.agent.agent import Agent
from orihon.compaction.limits import meter_of
from orihon.compaction.reclaim import movable
from orihon.errors import UserError
from orihon.model.failures import headroom
from orihon.session import history
from orihon.session.archive import INDEX
from orihon.session.entries import Compaction
from orihon.session.session import Session
from orihon.session.text import short_count
from orihon.session.transcript import turn_heading, turn_range
from orihon.session.views import Insight, LargeItem, Location, Transcript

BAR_CELLS = 24
LARGEST = 10


def context_text(agent: Agent) -> str:
    meter = meter_of(agent)
    tokens, budget, window = map(short_count, (meter.tokens, meter.budget, meter.window))
    lines = [f"{tokens} of {budget} tokens · {agent.model}, window {window}"]
    for bucket in meter.buckets:
        filled = min(BAR_CELLS, max(round(BAR_CELLS * bucket.tokens / meter.budget), bucket.tokens > 0))
        lines.append(f"{'█' * filled}{'░' * (BAR_CELLS - filled)} {short_count(bucket.tokens):>5} {bucket.name}")
    return "\n".join(lines)


def usage_text(agent: Agent) -> str:
    spent, connection = agent.session.log.spent, agent.surroundings.endpoints.latest
    hits = f" ({spent.cache_read / spent.prompt:.0%} cache hits)" if spent.prompt else ""
    limits = headroom(connection.latest_headers) if connection else []
    return "\n".join(
        [
            f"Input: {spent.prompt:,} tokens{hits}",
            f"  {spent.cache_read:,} read from the cache, {spent.cache_write:,} written, {spent.input:,} uncached",
            f"Output: {spent.output:,} tokens",
            *([] if spent.dollars is None else [f"Cost: ${spent.dollars:,.2f}, summaries included"]),
            *([f"Rate limit, {line}" for line in limits] or ["The endpoint has reported no rate limits."]),
        ]
    )


def insight(agent: Agent) -> Insight:
    context = agent.session.context
    pinned = context.pinned_ids
    free = {message.entry.id for message in movable(context, context.messages) if message.placeholder is None}
    said = (message for message in context.messages if not isinstance(message.entry, Compaction))
    largest = [
        LargeItem(
            entry_id=message.entry.id,
            label=f"Turn {message.entry.turn}: {history.one_line(message.entry)}",
            tokens=context.corrected(message.tokens),
            pinned=message.entry.id in pinned,
            can_archive=message.entry.id in free,
        )
        for message in sorted(said, key=lambda message: -message.tokens)[:LARGEST]
    ]
    return Insight(largest=largest, chart=history.chart(agent.session.log))


def transcripts(session: Session) -> list[Transcript]:
    folds = {fold.id: fold for fold in session.archive.folds()}
    for later, earlier in pairwise(session.lineage()):
        folds |= {fold.id: fold for fold in earlier.archive.folds() if fold.id <= later.log.header.inherited}
    found = [
        Transcript(entry_id=fold.id, title=turn_range(*fold.turns).capitalize(), path=str(file))
        for _, fold in sorted(folds.items(), reverse=True)
        if fold.turns and (file := session.transcript_file(fold))
    ]
    index = session.archive.ensure(INDEX)
    return found + ([Transcript(entry_id=None, title="Index", path=str(index))] if index else [])


def locate(session: Session, turn: int) -> Location:
    folds = (
        fold for each in session.lineage() for fold in each.archive.folds()[::-1] if each.log.is_on_branch(fold.id)
    )
    holding = [fold for fold in folds if fold.turns and fold.turns[0] <= turn <= fold.turns[1]]
    file = session.transcript_file(holding[-1]) if holding else None
    if file is None:
        raise UserError(f"Turn {turn} is not in the archive: it has not been folded.")
    content = file.read_bytes()
    at = content.find(f"\n{turn_heading(turn)}\n\n<!--".encode()) + 1
    return Location(path=str(file), line=content.count(b"\n", 0, at) + 1)


def export(session: Session, workspace: Path, name: str) -> Path:
    """Into the archive by default, where git does not see it. A file of the user's is never overwritten."""
    path = (workspace / Path(name).expanduser()) if name else None
    if path and path.is_dir():
        path /= f"orihon-{session.id}.md"
    if path and path.exists():
        raise UserError(f"{path} exists already. Give another name.")
    return session.archive.export(path)
