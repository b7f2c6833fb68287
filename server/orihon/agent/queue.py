"""The user's messages between arriving and joining a turn. One that has to wait is in the log meanwhile."""

from __future__ import annotations

import asyncio
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from orihon.errors import UserError
from orihon.session.entries import Failure, Pending, Queue, StopReason, User

if TYPE_CHECKING:
    from orihon.agent.agent import Agent


class Ending(NamedTuple):
    stop_reason: StopReason
    error: Failure | None = None
    session_id: str | None = None  # The session to go on in, if a command started another.


class MessageQueue:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.intake = asyncio.Lock()  # Attachments take time to read, and messages must keep their order.
        self._waiters: dict[str, asyncio.Future[Ending]] = {}
        log = agent.session.log
        saved = next(log.of_type(Queue), Queue(messages=[]))
        since = takewhile(lambda user: user.id > saved.id, log.of_type(User)) if saved.messages else ()
        delivered = {user.key for user in since}
        self.messages = [message for message in saved.messages if message.key not in delivered]
        self.shown = bool(saved.messages)  # Whether the log, and so the user, has been told of a queue.

    def put(self, message: Pending, *, has_to_wait: bool) -> asyncio.Future[Ending]:
        if has_to_wait or self.shown:
            self.save([*self.messages, message])
        self.messages.append(message)
        return self.wait(message.key)

    def wait(self, key: str) -> asyncio.Future[Ending]:
        """Resolved when the turn ends; for a queued message, the turn that it has joined."""
        self._waiters[key] = asyncio.get_running_loop().create_future()
        return self._waiters[key]

    def deliver(self, turn: int) -> None:
        while self.messages:
            message = self.messages[0]
            self._agent.record(User(turn=turn, text=message.text, attached=message.attached, key=message.key))
            del self.messages[0]
        self.save([])

    def edit(self, key: str, text: str | None) -> None:
        """None, or blank text, withdraws the message."""
        message = next((message for message in self.messages if message.key == key), None)
        if message is None:
            raise UserError("That message has already been sent.")
        edited = [replace(message, text=text)] if text and text.strip() else []
        at = self.messages.index(message)
        messages = [*self.messages[:at], *edited, *self.messages[at + 1 :]]
        self.save(messages)
        self.messages = messages
        if not edited:
            self._resolve([key], Ending("cancelled"))

    def save(self, messages: list[Pending]) -> None:
        if messages or self.shown:
            self._agent.record(Queue(messages=messages))
            self.shown = bool(messages)

    def finish(self, ending: Ending) -> None:
        """Messages that are still queued start the next turn; after any other ending they are held for the user."""
        queued = {message.key for message in self.messages} if ending.stop_reason == "end_turn" else set()
        self._resolve([key for key in self._waiters if key not in queued], ending)

    def _resolve(self, keys: list[str], ending: Ending) -> None:
        for key in keys:
            if (waiter := self._waiters.pop(key, None)) and not waiter.done():
                waiter.set_result(ending)
