"""How many tokens the context may hold, and the amounts that follow from that."""

import math
from dataclasses import dataclass

from orihon.config.settings import CompactionSettings

REFERENCE_BUDGET = 200_000  # Amounts are stated for this budget, and scale down with a smaller one.
THRESHOLD_SHARE = 0.75
HEAD_START_SHARE = 0.10  # An automatic threshold's fold starts this much early, to be ready in time.
BATCH_MARGIN_SHARE = 0.15
LANDING_SHARE = 0.80  # Of the threshold. A pass that lands higher would soon be followed by another.
PATIENCE_SHARE = 0.05  # What the context must grow by before a fold that failed is tried again.


@dataclass(frozen=True)
class Budget:
    window: int
    size: int
    threshold: int | None  # None where it is off, as for the next two.
    start: int | None  # Where the threshold's work begins.
    batch: int | None
    mark: int  # The lower threshold, on or off, for the rules that are relative to one.
    reserve: int
    tail: int

    @property
    def basis(self) -> int:
        """What the amounts are shares of: the budget, or less where the user has set a low threshold."""
        return min(self.size, math.ceil((self.mark + 0.5) / THRESHOLD_SHARE))

    def scaled(self, tokens: int) -> int:
        return round(tokens * min(1, self.basis / REFERENCE_BUDGET))

    @property
    def landing(self) -> int:
        return round(self.mark * LANDING_SHARE)

    @property
    def patience(self) -> int:
        return round(self.basis * PATIENCE_SHARE)

    @property
    def least_reply(self) -> int:
        return min(4_096, self.window // 8)

    @property
    def ceiling(self) -> int:
        """A larger request leaves the reply no room."""
        return self.window - self.least_reply

    @property
    def summary(self) -> int:
        """The length that a summary is asked to stay within."""
        return min(4_000, self.basis // 16)

    def room_for_reply(self, tokens: int) -> int:
        """Some endpoints count `max_tokens` against the window. The margin is for the estimate's error."""
        return max(self.least_reply, self.window - tokens - self.window // 50)


def budget_for(window: int, settings: CompactionSettings, *, full_window: bool = False) -> Budget:
    size = window if full_window or settings.working_set == "full" else min(window, settings.working_set)
    chosen = settings.threshold_tokens if isinstance(settings.threshold_tokens, int) else None
    chosen_batch = settings.batch_threshold_tokens if isinstance(settings.batch_threshold_tokens, int) else None
    size = min(
        window, max(size, round((chosen or 0) / THRESHOLD_SHARE), round((chosen_batch or 0) / (1 - BATCH_MARGIN_SHARE)))
    )
    if chosen is None and settings.threshold_percent != "auto":
        chosen = size * settings.threshold_percent // 100
        size = min(window, max(size, round(chosen / THRESHOLD_SHARE)))
    reserve = min(settings.reserve_tokens, size // 4)
    batch = size - max(round(size * BATCH_MARGIN_SHARE), reserve)
    if chosen and chosen >= window:
        chosen = batch  # It could never be reached: this model's window is smaller than the one it was meant for.
    threshold = chosen or round(size * THRESHOLD_SHARE)
    if chosen_batch and chosen_batch < window:
        batch = chosen_batch
    elif threshold > batch:
        batch = (threshold + size) // 2
    start = threshold - round(size * HEAD_START_SHARE) if settings.background and not chosen else threshold
    automatic = settings.enabled and settings.strategy != "off"
    has_threshold = automatic and settings.threshold_tokens != "off"
    return Budget(
        window=window,
        size=size,
        threshold=threshold if has_threshold else None,
        start=start if has_threshold else None,
        batch=batch if automatic and settings.batch_threshold_tokens != "off" else None,
        mark=min(threshold, batch),
        reserve=reserve,
        tail=min(settings.keep_recent_tokens, size * 3 // 10, min(threshold, batch) // 2),
    )
