"""Closing what a turn left open, whether it finished, was stopped, or died with the process."""

from __future__ import annotations

from typing import TYPE_CHECKING

from orihon.session import changes
from orihon.session.context import SAID
from orihon.session.entries import Assistant, Failure, Outcome, Result, StopReason, TurnEnd
from orihon.tools.places import is_secret

if TYPE_CHECKING:
    from orihon.agent.agent import Agent

INTERRUPTED = "Interrupted. It was not run again, and may have had some of its effect."


def answer_open_calls(agent: Agent, text: str = INTERRUPTED) -> None:
    context = agent.session.context
    for call in list(context.open_calls.values()):
        so_far = agent.display.output_so_far(call["id"])
        outcome = Outcome(text=f"{text}\nIts latest output:\n{so_far}" if so_far else text, is_error=True)
        target = agent.toolbox.target(call)
        outcome.secret = any(is_secret(word.strip("'\"")) for word in (target, *target.split()))
        agent.record(Result(turn=context.turn, call_id=call["id"], tool=call["name"], target=target, outcome=outcome))


def end_turn(agent: Agent, stop_reason: StopReason, error: Failure | None = None, *, show: bool = True) -> None:
    session = agent.session
    changed = changes.net(changes.in_turn(session.log, session.log.head))
    entry = TurnEnd(turn=session.context.turn, stop_reason=stop_reason, error=error, changes=changed)
    (agent.record if show else session.append)(entry)
    session.log.sync()


def end_interrupted_turn(agent: Agent) -> None:
    log, context = agent.session.log, agent.session.context
    last = next((stub for stub in log.ancestry(log.head) if stub.type in (*SAID, "turn_end", "branch")), None)
    if last is None or last.type not in SAID or context.turn_end or not context.turn:
        return
    reply = log.read(last.id)
    if (
        isinstance(reply, Assistant)
        and reply.stop_reason == "end_turn"
        and not reply.discarded
        and not context.open_calls
    ):
        end_turn(agent, "end_turn")
    else:
        answer_open_calls(agent)
        end_turn(agent, "error", Failure("Orihon was stopped during this turn.", ["continue"]))
