"""The request for a turn's next step: how long its reply may be, and what of it is cached."""

import time

from orihon.compaction.host import Host
from orihon.compaction.limits import budget_of
from orihon.compaction.reclaim import is_large_result, unseen_from
from orihon.config.settings import Fallback
from orihon.model.request import Request, conversation_body, options, thinking_budget
from orihon.session.context import Context

USUAL_REPLY_TOKENS = 32_000
_CACHE_SECONDS = {"5m": 300, "1h": 3_600}


def reply_cap(host: Host, route: Fallback, *, raised: bool) -> int:
    """The longest reply, if the window has room for it."""
    facts, chosen = host.caller.endpoints.facts(route), host.settings.max_tokens
    cap = USUAL_REPLY_TOKENS + thinking_budget(facts, host.thinking) if chosen == "auto" else chosen
    return min(cap * (4 if raised else 1), facts.max_output)


def turn_request(host: Host, route: Fallback, *, raised: bool = False) -> Request:
    context = host.session.context
    assert context.setup
    max_tokens = min(reply_cap(host, route, raised=raised), budget_of(host, route).room_for_reply(context.tokens))
    fields = options(route.model, host.caller.endpoints.facts(route), host.thinking, max_tokens)
    breakpoints = {_last_lasting(context), last_sent(context), len(context.messages) - 1}
    body = conversation_body(fields, context.setup, context.messages, breakpoints, host.settings.cache_ttl)
    return Request(body, "turn", max_tokens)


def last_sent(context: Context) -> int:
    """The index of the message that ended the previous request, where the cache has an entry."""
    return unseen_from(context.messages) - 2


def cache_is_cold(host: Host) -> bool:
    replied_at = host.session.context.replied_at
    return 0 < replied_at < time.time() - _CACHE_SECONDS[host.settings.cache_ttl]


def _last_lasting(context: Context) -> int:
    """The end of what no reclaim will change. An entry there keeps that much cached through one."""
    changing = (at for at, message in enumerate(context.messages) if message.thinks or is_large_result(message))
    return next(changing, 0) - 1
