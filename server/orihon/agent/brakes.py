"""What ends a turn that the model would go on with: the client's limits, and a failure that repeats."""

from orihon.agent.agent import Agent
from orihon.agent.queue import Limits
from orihon.errors import UserError
from orihon.model.catalogue import price_of
from orihon.session.entries import Block, Result

MOST_REPEATS = 8


class LimitReached(UserError):
    pass


class Brakes:
    """They last for one turn."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._limits: list[tuple[Limits, int, float]] = []  # Each with the steps and dollars before its message.
        self._logs = [agent.session.log]  # A handoff adds one, whose bill starts at nothing.
        self._attempt: object = None
        self._repeats = 0

    def before_step(self, steps: int, joined: list[Limits]) -> None:
        """`joined` has the limits of the messages that have just joined the turn. Each counts from here on."""
        spent = self._spent()
        self._limits += [(limits, steps, spent) for limits in joined]
        for limits, steps_before, spent_before in self._limits:
            self._require_within(limits, steps - steps_before, spent - spent_before)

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

    def _require_within(self, limits: Limits, steps: int, dollars: float) -> None:
        agent = self._agent
        if limits.steps is not None and steps >= limits.steps:
            raise LimitReached(f"Stopped at the limit of {limits.steps} step(s).", "continue")
        if limits.dollars is None:
            return
        if price_of(agent.model, agent.settings) is None:
            raise UserError(f"A cost limit needs a price for {agent.model}. Add one under `prices`.", "open_settings")
        if dollars >= limits.dollars:
            raise LimitReached(f"Stopped at the cost limit of ${limits.dollars:g}.", "continue")

    def _spent(self) -> float:
        if self._agent.session.log is not self._logs[-1]:
            self._logs.append(self._agent.session.log)
        return sum(log.spent.dollars or 0 for log in self._logs)
