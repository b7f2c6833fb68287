"""SIGKILL at random moments of a session that works and folds. ORIHON_KILLS=200 runs the long version."""

import os
import random
import threading
from itertools import count

import pytest

from harness import call, filler, say, think
from session.stored import chat, pointers_in

KILLS = int(os.environ.get("ORIHON_KILLS", 4))
KILLS_A_SESSION = 25


def shown(items):
    """The text of each finished message."""
    fields = {"user": "text", "assistant": "markdown", "tool": "output", "fold": "line"}
    return {item["entryId"]: item[fields[item["kind"]]] for item in items if item["kind"] in fields and item["entryId"]}


@pytest.mark.timeout(120 + 60 * KILLS_A_SESSION)
@pytest.mark.parametrize("first", range(0, KILLS, KILLS_A_SESSION))
def test_a_killed_session_reopens_with_all_that_was_acknowledged(orihon, model, workspace, first, record_property):
    moments, choices, numbers = random.Random(first), random.Random(-first), count()
    (workspace / "notes").write_text(filler(1500))
    steps = [
        lambda: say(filler(1500, next(numbers))),
        lambda: think("Hm") + call("read", path="notes") + call("glob", pattern="*"),
        lambda: call("write", path=f"file{next(numbers)}", content=filler(1000)),
        lambda: call("shell", command=f"echo {next(numbers)} >> runs; seq 9000"),
    ]
    model.otherwise = lambda request: choices.choice(steps)()
    orihon.configure(permissions={"mode": "auto"}, contextWindow=24_000)
    acknowledged, waiting = {}, set()
    model.script(steps[-1]())
    orihon.prompt("Begin")
    kills = count()
    while next(kills) < min(KILLS_A_SESSION, KILLS - first) or not model.summaries:
        # Counted in requests, so that a slow machine is killed at the same kinds of moment.
        killer = threading.Timer(moments.uniform(0, 0.06), orihon.process.kill)
        last = len(model.requests) + moments.randint(1, 8)
        answer = model.otherwise

        def answer_and_arm(request, answer=answer, killer=killer, last=last):
            if len(model.requests) >= last and not killer.ident:
                killer.start()
            return answer(request)

        model.otherwise = answer_and_arm
        with pytest.raises(ConnectionError):
            work_until_killed(orihon, numbers)
        model.otherwise = answer
        orihon.stop()
        acknowledged |= shown(orihon.items())
        waiting |= {each["text"] for event in orihon.events_of("state") for each in event["state"]["queue"]}
        orihon.events.clear()

        view = orihon.restart()
        items = chat(orihon)
        assert (view["notices"], view["state"]["readOnly"]) == ([], False)
        assert acknowledged.items() <= shown(items).items()
        texts = [item["text"] for item in items if item["kind"] == "user"] + [m["text"] for m in view["state"]["queue"]]
        assert waiting <= set(texts)
        assert len(texts) == len(set(texts))
        model.script("Still here")
        assert orihon.prompt(f"Check {next(numbers)}")["stopReason"] == "end_turn"
        assert [each for each in pointers_in(model.turns[-1].text) if not (workspace / each).exists()] == []
        assert model.faults == []
    runs = (workspace / "runs").read_text().split()
    assert len(runs) == len(set(runs))
    record_property("compactions", sum(item["kind"] == "fold" for item in items))
    record_property("messages", len(acknowledged))


def work_until_killed(orihon, numbers):
    while True:
        turn = orihon.begin_prompt(f"Request {next(numbers)}")
        orihon.begin_prompt(f"Queued {next(numbers)}")
        assert turn.result()["stopReason"] == "end_turn"
        if next(numbers) % 3 == 0:
            orihon.prompt("/compact")
