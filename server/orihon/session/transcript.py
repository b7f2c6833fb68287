"""The Markdown of the archive. All that users, tools and the model said is fenced, so none of it can break out."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from orihon.session.entries import Assistant, Block, Compaction, Image, Result, Said, User
from orihon.session.messages import images_of
from orihon.session.text import first_line

SECRET = "(Left out, because it involves a secret file.)"
_CITATION = re.compile(r"\[(turns? (\d+)[^\]\n]{0,30})\]", re.IGNORECASE)

Pointer = Callable[[str], str]  # From a file's name in the archive to its pointer.


def anchor(entry_id: int) -> str:
    return f"<!-- entry {entry_id} -->"


def turn_heading(turn: int) -> str:
    return f"## Turn {turn}"


def output_name(blob: str) -> str:
    return f"{blob[:16]}.txt"


def image_name(image: Image) -> str:
    return f"{image.blob[:16]}.{image.media_type.partition('/')[2]}"


def is_secret(entry: Said | Compaction) -> bool:
    if isinstance(entry, User):
        return any(attached.secret for attached in entry.attached)
    return isinstance(entry, Result) and entry.outcome.secret


def turn_range(first: int, last: int) -> str:
    return f"turn {first}" if first == last else f"turns {first}-{last}"


def render_transcript(
    fold: Compaction, said: list[Said], pointer: Pointer, file_of: Callable[[int], str | None]
) -> str:
    first, last = fold.turns or (0, 0)
    lines = [f"# Transcript of {turn_range(first, last)}", "[Index](index.md) · [Summary](#summary)"]
    lines += [*render_turns(said, pointer), "## Summary", _linked(fold.summary, file_of) or "This fold has no summary."]
    return "\n\n".join(lines) + "\n"


def render_turns(said: list[Said], pointer: Pointer) -> Iterator[str]:
    secret_calls = {entry.call_id for entry in said if isinstance(entry, Result) and entry.outcome.secret}
    for turn, entries in groupby(said, lambda entry: entry.turn):
        yield turn_heading(turn)
        for entry in entries:
            yield from (anchor(entry.id), *render_entry(entry, pointer, secret_calls))


def render_entry(entry: Said, pointer: Pointer, secret_calls: set[str]) -> Iterator[str]:
    match entry:
        case User():
            yield from ("### User", fenced(entry.text))
            for attached in entry.attached:
                yield f"Attached: {code(attached.label)}"
                yield from [SECRET] if attached.secret else [fenced(attached.text)] if attached.text else []
        case Assistant():
            yield "### Assistant"
            for block in entry.content:
                yield from _render_block(block, secret_calls)
        case Result(outcome=outcome):
            yield f"### {'Error' if outcome.is_error else 'Result'}: {code(f'{entry.tool} {first_line(entry.target)}')}"
            yield SECRET if outcome.secret else fenced(outcome.text)
            if outcome.whole and not outcome.secret:
                yield f"The whole output: `{pointer(output_name(outcome.whole))}`"
        case _:
            yield from ("### Orihon", fenced(entry.text))
    if not is_secret(entry):
        yield from (f"![image]({name}) `{pointer(name)}`" for name in map(image_name, images_of(entry)))


def render_index(title: str, compactions: Iterable[Compaction], earlier: str | None) -> str:
    lines = [f"# Archive of {code(title)}", ""]
    if earlier:
        lines += [f"This session was handed off from another, whose index is `{earlier}`.", ""]
    transcripts: dict[str, str] = {}
    moved: dict[int, str] = {}
    for compaction in compactions:
        if compaction.transcript and compaction.turns:
            name = compaction.transcript.rpartition("/")[2]
            link = f"[{turn_range(*compaction.turns).capitalize()}]({name})"
            transcripts[name] = f"- {link}, {compaction.folded} message(s): `{compaction.transcript}`"
        moved |= compaction.placeholders
    notes = [note for text in moved.values() for note in re.findall(r"^\[(.*) in (`[^`\n]+`)\]$", text, re.MULTILINE)]
    lines += ["## Transcripts", "", *(transcripts.values() or ["None yet."]), ""]
    lines += ["## Reclaimed", "", *([f"- {where}: {_escaped(what)}" for what, where in notes] or ["Nothing yet."])]
    return "\n".join(lines) + "\n"


def fenced(text: str) -> str:
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}text\n{text}\n{fence}"


def code(text: str) -> str:
    ticks = "`" * (_longest_backticks(text) + 1)
    padding = " " if len(ticks) > 1 else ""
    return f"{ticks}{padding}{' '.join(text.split())}{padding}{ticks}"


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _render_block(block: Block, secret_calls: set[str]) -> Iterator[str]:
    match block["type"]:
        case "text":
            yield fenced(block["text"])
        case "thinking" if block["thinking"]:
            yield from ("Thinking:", fenced(block["thinking"]))
        case "tool_use":
            yield f"Calls {code(block['name'])}:"
            yield SECRET if block["id"] in secret_calls else fenced(arguments_text(block))


def arguments_text(call: Block) -> str:
    """A call's arguments with their text unescaped, so that it can be read and searched."""
    values = {k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for k, v in call["input"].items()}
    return "\n".join(f"{name}:{chr(10) if chr(10) in value else ' '}{value}" for name, value in values.items())


def _escaped(text: str) -> str:
    """Markdown without HTML, links or images."""
    return re.sub(r"[\\<\[]", r"\\\g<0>", text)


def _linked(summary: str, file_of: Callable[[int], str | None]) -> str:
    pieces = _CITATION.split(summary)  # Prose, then a citation and its first turn, and so on.
    linked = [_escaped(pieces[0])]
    for words, turn, prose in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        file = file_of(int(turn[:9]))
        linked += [f"[{_escaped(words)}]({file}#turn-{turn})" if file else _escaped(f"[{words}]"), _escaped(prose)]
    return "".join(linked)
