"""The ladder that follows a request which is too long. Each time it returns, the next request is strictly smaller."""

from orihon.compaction.compactor import Compactor
from orihon.compaction.host import Host
from orihon.compaction.limits import budget_of, stated_window, window_of
from orihon.compaction.reclaim import unseen_from
from orihon.compaction.runner import NothingGained
from orihon.compaction.triggers import Trigger, is_automatic
from orihon.config.settings import Fallback
from orihon.errors import UserError
from orihon.model.failures import BadImages, Overflow
from orihon.model.request import MAX_BODY_BYTES
from orihon.session.context import Context
from orihon.session.entries import Choice, Refusal
from orihon.session.events import NoticeEvent
from orihon.session.text import short_count

MOST_RUNGS = 8
JUST_UNDER = 0.95
DISAGREEMENT = 1.15  # More than an estimate errs by.
# An endpoint that states no limit may be far smaller than the request that it refused.
BLIND_GOAL_SHARE = 0.6
# Up to this far over the window, the estimate may be wrong, so the endpoint gets to decide.
BENEFIT_OF_DOUBT = 1.5


async def forestall(host: Host, compactor: Compactor) -> None:
    """Climb the ladder before sending a request that is known to be too large."""
    if not is_automatic(host.settings.compaction):
        return
    for _ in range(MOST_RUNGS):
        context, budget, route = host.session.context, budget_of(host), host.caller.route(host.model)
        heavy = context.images > host.caller.endpoints.facts(route).max_images or context.size > MAX_BODY_BYTES
        heavy = heavy and _past_images(context) > 0
        if not heavy and context.tokens <= budget.ceiling:
            return
        if not heavy and await promote(host):
            continue
        if _irreducible(host) > budget.ceiling:
            # A learnt window may be a guess, or out of date, and only a request can show that.
            if _irreducible(host) > stated_window(host, route) * BENEFIT_OF_DOUBT:
                raise _does_not_fit(host, compactor)
            return
        if not await _shrink(compactor, budget.window - budget.reserve, 0, heavy=heavy):
            return


async def recover(host: Host, compactor: Compactor, error: Overflow, max_tokens: int, rung: int) -> None:
    """`rung` counts the refusals of this step before this one."""
    context, automatic = host.session.context, is_automatic(host.settings.compaction)
    is_about_images = error.heavy and context.images > 0
    if isinstance(error, BadImages) and not _past_images(context):
        raise _too_heavy(error)
    is_exact = not is_about_images and _learn_window(host, error, max_tokens)
    may_keep_all = rung < MOST_RUNGS and not error.heavy
    if may_keep_all and ((automatic and await promote(host)) or _has_less_room(host, max_tokens)):
        return
    if not automatic:
        raise UserError(f"{error} Automatic compaction is off: run /compact, then continue.", "compact", "continue")
    budget = budget_of(host)
    goal = min(budget.ceiling, budget.window - budget.reserve) if is_exact else round(budget.window * BLIND_GOAL_SHARE)
    if _may_lighten(context) if is_about_images else _irreducible(host) <= budget.window:
        for harder in range(rung, MOST_RUNGS):
            if await _shrink(compactor, goal, harder, heavy=is_about_images):
                return
    raise _too_heavy(error) if is_about_images else _does_not_fit(host, compactor)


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


def _learn_window(host: Host, error: Overflow, max_tokens: int) -> bool:
    """Lower the window to the stated limit, and return True; where that does not explain the refusal, to a guess."""
    context, model = host.session.context, host.caller.route(host.model).model
    unseen = sum(message.tokens for message in context.messages[unseen_from(context.messages) :])
    if error.limit and error.sent and error.sent > context.tokens * DISAGREEMENT + context.corrected(unseen):
        # The endpoint limits by another count than it reports, so the limit is put in the terms of its reports.
        host.record(Refusal(model=model, window=error.limit * context.tokens // error.sent))
    else:
        host.record(Refusal(model=model, window=error.limit, counted=error.sent, estimate=context.estimate))
    if error.limit and (context.tokens > budget_of(host).ceiling or _has_less_room(host, max_tokens)):
        return True
    # Where the reply's room outweighs the input, that is the first suspect.
    spare = max_tokens // 2 if max_tokens > context.tokens and not error.heavy else 0
    guess = round(context.tokens * JUST_UNDER) + spare
    host.record(Refusal(model=model, window=min(guess, budget_of(host).window)))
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


def _past_images(context: Context) -> int:
    return sum(message.images for message in context.messages if not context.is_current_request(message))


def _may_lighten(context: Context) -> bool:
    """Whether to edit the history at all. Where the user's message is most of the bytes, that would only lose it."""
    request = sum(message.size for message in context.messages if context.is_current_request(message))
    return _past_images(context) > 0 or request < context.size / 2


def _too_heavy(error: Overflow) -> UserError:
    return UserError(f"{str(error).rstrip('.')}. Send your message with fewer or smaller images.", "select_model")


def _does_not_fit(host: Host, compactor: Compactor) -> UserError:
    return UserError(
        f"The request does not fit the window of {host.model} (~{short_count(budget_of(host).window)} tokens), however "
        f"much is folded. The largest part is {compactor.planner().culprit()}. Make that smaller (long text can go in "
        "a file that you name), or select a model with a larger window. The session is unharmed.",
        "select_model",
    )
