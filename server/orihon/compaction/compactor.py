"""When compactions happen in a session: at which moments, one at a time, and not in a loop."""

import asyncio
from dataclasses import replace
from functools import partial

from orihon.compaction.host import Host
from orihon.compaction.limits import budget_of
from orihon.compaction.outgoing import cache_is_cold
from orihon.compaction.planner import Plan, Planner
from orihon.compaction.runner import Run, Vetoed
from orihon.compaction.strategies import Digest
from orihon.compaction.triggers import Trigger, due, is_automatic, is_worth_asking, may_reduce
from orihon.errors import UserError
from orihon.session.entries import Compaction
from orihon.session.events import NoticeEvent
from orihon.session.text import short_count

MOST_DOUBLINGS = 3


class Compactor:
    """Its coroutines are called between steps only, never while a reply streams or a call lacks its result."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.applied = 0
        self._pending: Run | None = None
        self._asked_focus: str | None = None
        # In uncorrected tokens, so that a count which stays high whatever is folded cannot lift them.
        self._no_fold_until = 0
        self._nothing_until = 0
        self._failures = 0  # Summaries in a row. Each doubles the wait, since each is paid for.
        self._warned = False
        self._idle_timer: asyncio.TimerHandle | None = None

    @property
    def preparing(self) -> asyncio.Task[Digest] | None:
        return self._pending.prepared if self._pending else None

    def planner(self, trigger: Trigger | None = None) -> Planner:
        host = self._host
        strategy = (trigger and trigger.strategy) or host.settings.compaction.strategy
        return Planner(host.session.context, budget_of(host), strategy, host.session.archive.pointer)

    async def before_request(self, *, inside_turn: bool) -> None:
        self._stop_idle_timer()
        if cache_is_cold(self._host):
            budget = budget_of(self._host)
            if budget.threshold and may_reduce(budget, inside_turn=inside_turn):
                await self._automatic(Trigger("cold"))
        await self._attend(inside_turn=inside_turn, may_wait=True)

    async def after_turn(self) -> None:
        settings = self._host.settings.compaction
        await self._attend(inside_turn=False, may_wait=not settings.background)
        self._stop_idle_timer()
        if settings.idle_enabled:
            fold = partial(self._host.when_idle, self._fold_idle)
            self._idle_timer = asyncio.get_running_loop().call_later(
                settings.idle_seconds, lambda: self._host.spawn(fold())
            )

    async def compact(self, trigger: Trigger) -> Compaction | None:
        """For a command or an overflow: no guard applies, and a failure is raised. None if nothing can be done."""
        if trigger.kind == "overflow" and (entry := await self._apply_pending()):
            return entry
        plan = self.planner(trigger).plan(trigger)
        if not plan:
            return None
        if plan.cut:
            self.cancel()
        return self._note(await self._start(trigger, plan).apply())

    async def on_incomplete_output(self) -> None:
        if (threshold := budget_of(self._host).threshold) and self._host.session.context.tokens >= threshold:
            await self._automatic(Trigger("incomplete"))

    def ask(self, focus: str) -> str:
        """The model's own `compact` call."""
        host = self._host
        if not is_worth_asking(host.session.context.tokens, budget_of(host), host.settings.compaction):
            return "Not compacted: there is no need, or automatic compaction is off. Carry on."
        self._asked_focus = focus
        return "The context will be compacted. Carry on."

    def cancel(self) -> None:
        self._stop_idle_timer()
        self._asked_focus = None
        if pending := self._pending:
            self._pending = None
            pending.cancel()

    def start_afresh(self) -> None:
        """The branch has changed. What an undo brought back is left alone until it cannot be."""
        self.cancel()
        context, budget = self._host.session.context, budget_of(self._host)
        spare = context.last_edit and self._host.session.log.stubs[context.last_edit].type == "undo"
        must = min(budget.batch or budget.ceiling, budget.ceiling)
        if must <= context.tokens:
            must = budget.ceiling
        self._no_fold_until = 0
        self._nothing_until = context.estimate + round((must - context.tokens) / context.ratio) if spare else 0

    async def _attend(self, *, inside_turn: bool, may_wait: bool) -> None:
        host = self._host
        if not is_automatic(host.settings.compaction):
            return self.cancel()
        if not may_reduce(budget_of(host), inside_turn=inside_turn):
            return None
        if self._pending and self._pending.prepared.done():
            await self._apply_pending()
        for _ in range(2):  # A reclaim at the batch threshold can leave the threshold's fold due.
            focus, self._asked_focus = self._asked_focus, None
            tokens, settings = host.session.context.tokens, host.settings.compaction
            trigger = due(tokens, budget_of(host), settings, inside_turn=inside_turn, asked_focus=focus)
            if trigger and trigger.wait and not may_wait:
                trigger = Trigger("threshold", wait=False, focus=trigger.focus)
            if not trigger or not await self._automatic(trigger):
                break
        return None

    async def _automatic(self, trigger: Trigger) -> Compaction | None:
        """A failure is shown, and the work goes on."""
        context = self._host.session.context
        if context.estimate < self._nothing_until or (self._pending and trigger.kind not in ("batch", "incomplete")):
            return None
        planner = self.planner()
        may_fold = not self._pending and context.estimate >= self._no_fold_until
        plan = planner.plan(trigger, may_fold=may_fold)
        if not plan:
            if may_fold and trigger.kind in ("threshold", "batch") and context.tokens >= planner.budget.mark:
                self._warn()
            return await self._apply_pending() if trigger.wait else None
        if plan.cut and not trigger.wait and planner.landing(plan) > planner.budget.mark:
            self._warn()
        run = self._start(trigger, plan)
        if trigger.wait or not plan.cut:
            return await self._apply(run)
        self._pending = run
        run.prepared.add_done_callback(lambda _: self._on_prepared(run))
        return None

    def _start(self, trigger: Trigger, plan: Plan) -> Run:
        trigger = replace(trigger, after_failure=self._failures > 0)
        return Run(self._host, trigger, self.planner(trigger).strategy, plan)

    def _on_prepared(self, run: Run) -> None:
        """A running turn takes it up by itself. Otherwise it is applied now, so that a restart cannot lose it."""

        async def apply_if_pending() -> None:
            if self._pending is run:
                await self._apply_pending()

        if self._pending is run:
            self._host.spawn(self._host.when_idle(apply_if_pending))

    async def _apply_pending(self) -> Compaction | None:
        run, self._pending = self._pending, None
        return await self._apply(run) if run else None

    async def _apply(self, run: Run) -> Compaction | None:
        try:
            entry = self._note(await run.apply())
        except UserError as error:
            if isinstance(error, Vetoed) or isinstance(error.__cause__, OSError):
                self._no_fold_until = self._nothing_until = self._a_while_on()
            else:
                self._no_fold_until = self._a_while_on(2 ** min(self._failures, MOST_DOUBLINGS))
                self._failures += 1
            self._host.emit(NoticeEvent(text=str(error), level="warning", actions=error.actions))
            return None
        if entry and entry.first_kept_entry_id is not None:
            self._no_fold_until = self._a_while_on()
            if entry.tokens_after > budget_of(self._host).landing and run.trigger.wait:
                self._warn()
        return entry

    async def _fold_idle(self) -> None:
        host = self._host
        settings = host.settings.compaction
        if (
            self._idle_timer
            and settings.idle_enabled
            and is_worth_asking(host.session.context.tokens, budget_of(host), settings)
        ):
            await self._automatic(Trigger("idle", wait=False))

    def _note(self, entry: Compaction | None) -> Compaction | None:
        if entry:
            self.applied += 1
            if entry.method not in ("reclaim", "bare"):
                self._failures = 0
            self._no_fold_until = self._nothing_until = 0
            self._warned &= entry.tokens_after > budget_of(self._host).landing
        return entry

    def _a_while_on(self, times: int = 1) -> int:
        context = self._host.session.context
        return context.estimate + round(times * budget_of(self._host).patience / context.ratio)

    def _warn(self) -> None:
        planner = self.planner()
        if self._warned or planner.context.tokens > planner.budget.ceiling:  # The overflow ladder has the last word.
            return
        self._warned = True
        text = (
            f"Automatic compaction is paused: it cannot get under ~{short_count(planner.budget.landing)} tokens. "
            f"The largest part that has to stay is {planner.culprit()}."
        )
        self._host.emit(NoticeEvent(text=text, level="warning"))

    def _stop_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
            self._idle_timer = None
