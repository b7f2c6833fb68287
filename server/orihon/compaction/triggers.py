"""Why a compaction happens, as a value; and which automatic trigger is due."""

from dataclasses import dataclass
from typing import Literal

from orihon.compaction.budget import Budget, is_automatic
from orihon.config.settings import CompactionSettings, Strategy

Kind = Literal["threshold", "batch", "manual", "plan", "model", "idle", "cold", "overflow", "incomplete"]


@dataclass(frozen=True)
class Trigger:
    kind: Kind
    wait: bool = True  # False lets its fold be prepared in the background.
    focus: str = ""
    strategy: Strategy | None = None  # In place of the setting. With `shake` here, nothing is folded.
    cut_at: int | None = None  # The entry at which the user wants the tail to start.
    only: int | None = None  # The one message that the user wants moved to the archive.
    after_failure: bool = False  # The last summary failed, so this one is worth less of a wait.
    # For an overflow: what to get under, how often this request has been refused before, and whether for its bytes.
    goal: int = 0
    rung: int = 0
    heavy: bool = False

    @property
    def is_command(self) -> bool:
        return self.kind in ("manual", "plan")


def may_reduce(budget: Budget, *, inside_turn: bool) -> bool:
    return not inside_turn or budget.batch is not None


def due(
    tokens: int, budget: Budget, settings: CompactionSettings, *, inside_turn: bool, asked_focus: str | None
) -> Trigger | None:
    """`asked_focus` is set if the model has called `compact`."""
    if not may_reduce(budget, inside_turn=inside_turn):
        return None
    focus = asked_focus or ""
    if budget.batch is not None and tokens >= budget.batch:
        return Trigger("batch", focus=focus)
    if asked_focus is not None and is_worth_asking(tokens, budget, settings):
        return Trigger("model", wait=not settings.background, focus=focus)
    if budget.start is not None and tokens >= budget.start and (settings.background or not inside_turn):
        return Trigger("threshold", wait=not settings.background)
    return None


def is_worth_asking(tokens: int, budget: Budget, settings: CompactionSettings) -> bool:
    """Whether the model's own request, or idleness, sets off a compaction."""
    return is_automatic(settings) and tokens > budget.mark // 2
