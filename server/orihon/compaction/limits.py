"""The limits of the model that gets a request."""

from orihon.compaction.budget import Budget, budget_for
from orihon.compaction.host import Host
from orihon.config.settings import Fallback


def window_of(host: Host, route: Fallback) -> int:
    window, refusal = stated_window(host, route), host.session.context.refusals.get(route.model)
    return min(window, refusal.window) if refusal and refusal.window else window


def stated_window(host: Host, route: Fallback) -> int:
    """Before any refusal has shown it to be smaller."""
    settings = host.settings
    # The setting describes the session's own model, not one that stands in for it.
    is_described = route == Fallback(host.model) and (
        route.model == settings.model or route.model not in settings.promotion
    )
    window = settings.context_window if is_described and settings.context_window != "auto" else None
    return window or host.caller.endpoints.facts(route).window


def is_unconfirmed(host: Host, model: str) -> bool:
    """Whether a guess at the model's window would be the session's first, and so may rest on a stray error."""
    context = host.session.context
    earlier = context.refusals.get(model)
    return earlier.tentative if earlier else model not in context.second_chances


def budget_of(host: Host, route: Fallback | None = None) -> Budget:
    window = window_of(host, route or host.caller.route(host.model))
    return budget_for(window, host.settings.compaction, full_window=bool(host.session.context.choice.full_window))
