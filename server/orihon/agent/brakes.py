"""What ends a turn that the model would go on with: the client's limits, and a failure that repeats."""

from typing import NamedTuple

from orihon.agent.agent import Agent
from orihon.errors import UserError
from orihon.model.catalogue import price_of
from orihon.session.entries import Block, Result

MOST_REPEATS = 8


class Limits(NamedTuple):
    steps: int | None = None
    dollars: float | None = None


class LimitReached(UserError):
    pass


class Brakes:
    """They last for one turn."""

    def __init__(self, agent: Agent, limits: Limits) -> None:
        self._agent, self._limits = agent, limits
        self._logs = [agent.session.log]  # A handoff adds one, whose bill starts at nothing.
        self._spent_before = self._spent()
        self._attempt: object = None
        self._repeats = 0

    def before_step(self, steps: int) -> None:
        agent, limits = self._agent, self._limits
        if limits.steps is not None and steps >= limits.steps:
            raise LimitReached(f"Stopped at the limit of {limits.steps} step(s).", "continue")
        if limits.dollars is None:
            return
        if price_of(agent.model, agent.settings) is None:
            raise UserError(f"A cost limit needs a price for {agent.model}. Add one under `prices`.", "open_settings")
        if self._spent() - self._spent_before >= limits.dollars:
            raise LimitReached(f"Stopped at the cost limit of ${limits.dollars:g}.", "continue")

    def after_batch(self, calls: list[Block]) -> None:
        newest = (message.entry for message in self._agent.session.context.messages[-len(calls) :])
        failed = all(isinstance(entry, Result) and entry.outcome.is_error for entry in newest)
        attempt = [(call["name"], call["input"]) for call in calls] if failed else None
        self._repeats = self._repeats + 1 if attempt and attempt == self._attempt else 1
        self._attempt = attempt
        if self._repeats >= MOST_REPEATS:
            raise UserError(
                f"The model made the same failing {calls[0]['name']} call {MOST_REPEATS} times in a row. "
                "Tell it what to do differently, or select another model.",
                "continue",
                "select_model",
            )

    def _spent(self) -> float:
        if self._agent.session.log is not self._logs[-1]:
            self._logs.append(self._agent.session.log)
        return sum(log.spent.dollars or 0 for log in self._logs)
