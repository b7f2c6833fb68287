"""The ladder that follows a request which is too long. Each time it returns, the next request is strictly smaller."""

from orihon.compaction.compactor import Compactor
from orihon.compaction.host import Host
from orihon.compaction.limits import budget_of, window_of
from orihon.compaction.runner import NothingGained
from orihon.compaction.triggers import Trigger, is_automatic
from orihon.config.settings import Fallback
from orihon.errors import UserError
from orihon.model.failures import Overflow
from orihon.model.request import MAX_BODY_BYTES
from orihon.session.entries import Choice, Refusal
from orihon.session.events import NoticeEvent
from orihon.session.text import short_count

MOST_RUNGS = 8
JUST_UNDER = 0.95
# An endpoint that states no limit may be far smaller than the request that it refused.
BLIND_GOAL_SHARE = 0.6
# Up to this far over the window, the estimate may be wrong, so the endpoint gets to decide.
BENEFIT_OF_DOUBT = 1.5


async def forestall(host: Host, compactor: Compactor) -> None:
    """Climb the ladder before sending a request that is known to be too large."""
    if not is_automatic(host.settings.compaction):
        return
    for _ in range(MOST_RUNGS):
        context, budget = host.session.context, budget_of(host)
        most_images = host.caller.endpoints.facts(host.caller.route(host.model)).max_images
        heavy = context.images > most_images or context.size > MAX_BODY_BYTES
        if not heavy and context.tokens <= budget.ceiling:
            return
        if not heavy and await promote(host):
            continue
        if _irreducible(host) > budget.window * BENEFIT_OF_DOUBT:
            raise _does_not_fit(host, compactor)
        heavy = heavy and context.images > 0
        if _irreducible(host) > budget.ceiling or not await _shrink(
            compactor, budget.window - budget.reserve, 0, heavy=heavy
        ):
            return


async def recover(host: Host, compactor: Compactor, error: Overflow, max_tokens: int, rung: int) -> None:
    """`rung` counts the refusals of this step before this one."""
    context, route = host.session.context, host.caller.route(host.model)
    is_about_images = error.heavy and context.images > 0
    if not is_about_images:
        host.record(Refusal(model=route.model, window=error.limit, counted=error.sent, estimate=context.estimate))
    stated = error.limit is not None and (context.tokens > budget_of(host).ceiling or _has_less_room(host, max_tokens))
    if not is_about_images and not stated:
        # Where the reply's room outweighs the input, that is the first suspect.
        spare = max_tokens // 2 if max_tokens > context.tokens and not error.heavy else 0
        host.record(Refusal(model=route.model, window=round(context.tokens * JUST_UNDER) + spare))
    if not is_automatic(host.settings.compaction) and not _has_less_room(host, max_tokens):
        raise UserError(f"{error} Automatic compaction is off: run /compact, then continue.", "compact", "continue")
    if rung >= MOST_RUNGS:
        raise _does_not_fit(host, compactor)
    if not error.heavy and (
        (is_automatic(host.settings.compaction) and await promote(host)) or _has_less_room(host, max_tokens)
    ):
        return
    budget = budget_of(host)
    if not error.heavy and _irreducible(host) > budget.window:
        raise _does_not_fit(host, compactor)
    goal = min(budget.ceiling, budget.window - budget.reserve) if stated else round(budget.window * BLIND_GOAL_SHARE)
    for harder in range(rung, MOST_RUNGS):
        if await _shrink(compactor, goal, harder, heavy=is_about_images):
            return
    raise _does_not_fit(host, compactor)


async def promote(host: Host) -> bool:
    """Switch the session to the first model in `promotion` that has a larger window."""
    window = budget_of(host).window
    for model in host.settings.promotion:
        await host.caller.endpoints.discover(Fallback(model))
        if model != host.model and (larger := window_of(host, Fallback(model))) > window:
            if model in host.session.context.windows:
                continue  # It has overflowed before, and choosing it again would forget that.
            text = (
                f"The context outgrew {host.model}. Switched to {model}, whose window is {short_count(larger)} tokens."
            )
            host.record(Choice(model=model))
            host.emit(NoticeEvent(text=text, level="warning"))
            return True
    return False


async def _shrink(compactor: Compactor, goal: int, rung: int, *, heavy: bool) -> bool:
    try:
        return await compactor.compact(Trigger("overflow", goal=goal, rung=rung, heavy=heavy)) is not None
    except NothingGained:
        return False


def _has_less_room(host: Host, max_tokens: int) -> bool:
    """Whether the input fits what is now known of the window, and the next request asks for a shorter reply."""
    tokens, budget = host.session.context.tokens, budget_of(host)
    return tokens <= budget.ceiling and budget.room_for_reply(tokens) < max_tokens


def _irreducible(host: Host) -> int:
    context = host.session.context
    request = sum(message.tokens for message in context.messages if context.is_current_request(message))
    return context.corrected(sum(context.fixed) + request)


def _does_not_fit(host: Host, compactor: Compactor) -> UserError:
    return UserError(
        f"The request does not fit the window of {host.model} (~{short_count(budget_of(host).window)} tokens), however "
        f"much is folded. The largest part is {compactor.planner().culprit()}. Make that smaller (long text can go in "
        "a file that you name), or select a model with a larger window. The session is unharmed.",
        "select_model",
    )
