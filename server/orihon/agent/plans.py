"""Approving a plan: it is pinned in place of any earlier one, and plan mode ends."""

from itertools import takewhile

from orihon.agent import revisions
from orihon.agent.agent import Agent
from orihon.session.entries import Assistant, Choice, Pin, Unpin
from orihon.session.messages import text_of
from orihon.session.session import Session


def approve(agent: Agent) -> None:
    for earlier in [pin for pin in agent.session.context.pins.values() if pin.is_plan]:
        agent.record(Unpin(target=earlier.id))
    agent.record(_pin_for(agent))
    agent.record(Choice(mode=revisions.working_mode(agent)))


def _pin_for(agent: Agent) -> Pin:
    """The turn's longest reply and those after it, since a plan is often followed by a call and a short question."""
    replies = _latest_replies(agent.session)
    if not replies:
        return Pin(text=agent.session.context.summary, is_plan=True)
    longest = max(replies, key=lambda reply: len(text_of(reply)))
    text = "\n\n".join(filter(None, map(text_of, replies[replies.index(longest) :])))
    if not revisions.has_room_for_pin(agent, text):
        longest, text = replies[-1], text_of(replies[-1])
    return Pin(text=text, source=longest.id, is_plan=True)


def _latest_replies(session: Session) -> list[Assistant]:
    """Those of the latest turn, oldest first. After a handoff they are in the earlier session."""
    for each in session.lineage():
        in_turn = takewhile(lambda reply: reply.turn == session.context.turn, each.log.on_branch(Assistant))
        if replies := [reply for reply in in_turn if not reply.discarded]:
            return replies[::-1]
    return []
