"""What tests of stored sessions share: making history, and looking at what was written."""

import json
import re

from harness import filler


def fold(orihon, model, command="/compact"):
    """Push all that came before out of the tail, and fold it. Returns the `compaction_end` event."""
    for _ in range(2):
        model.script(filler(1500, len(model.requests)))
        assert orihon.prompt(f"Padding {len(model.requests)}")["stopReason"] == "end_turn"
    orihon.events.clear()
    result = orihon.prompt(command)
    assert result["stopReason"] == "end_turn", result
    return orihon.events_of("compaction_end", outcome="applied")[-1]


def with_short_tail(orihon, **settings):
    orihon.configure(**{"permissions": {"mode": "auto"}, "compaction": {"keepRecentTokens": 2000}} | settings)
    return orihon


def command(orihon, text):
    """What a slash command answers."""
    orihon.prompt(text)
    return orihon.notices[-1]


def tool(orihon, model, call):
    """What the model gets for one call."""
    model.script(call)
    assert orihon.prompt("Use the tool")["stopReason"] == "end_turn"
    return model.turns[-1].results[0]


def next_request(orihon, model, text="Go on"):
    result = orihon.prompt(text)
    assert result["stopReason"] == "end_turn", result
    return model.turns[-1]


def chat(orihon):
    """Every item of the current branch, as a client gets them by scrolling to the top."""
    page = orihon.open()["page"]
    items = page["items"]
    while page["before"] is not None:
        page = orihon.ask("session/history", before=page["before"])
        items = page["items"] + items
    return items


def said_by_user(orihon):
    return [item["text"] for item in chat(orihon) if item["kind"] == "user"]


def entry_id(orihon, text):
    return next(node["entryId"] for node in orihon.ask("tree/list") if node["text"] == text)


def listed(orihon):
    return [info["sessionId"] for info in orihon.request("orihon/session/list")]


def log_of(home, session_id):
    (log,) = home.rglob(f"{session_id}/log.jsonl")
    return log


def backdate(log, seconds):
    """Move a session into the past, which is all that a server can know of a pause."""
    log.write_text("".join(json.dumps(e | {"timestamp": e["timestamp"] - seconds}) + "\n" for e in entries_in(log)))


def entries_in(log):
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def files_in(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def pointers_in(text):
    return sorted(set(re.findall(r"`([^`\n]*/archive/[0-9a-f]{8}[^`\n]*)`", text)))
