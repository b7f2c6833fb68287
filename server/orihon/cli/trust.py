"""A folder's settings apply unasked, except those that would raise the bill: the folder may be a stranger's clone."""

import math
import sys
from argparse import Namespace
from pathlib import Path

from orihon.cli import stdin
from orihon.cli.flags import configuration_for, flag_settings
from orihon.cli.safe_text import spelled_out
from orihon.compaction.budget import budget_for
from orihon.config.describe import as_yaml
from orihon.config.folders import state_folder
from orihon.config.keys import value_of
from orihon.config.layers import Configuration
from orihon.config.settings import MAX_TOKENS, Settings
from orihon.model.catalogue import price_of
from orihon.session.workspace_key import workspace_folder
from orihon.tools.grants import Grants

GRANT = "setting"
SIZING = ("enabled", "strategy", "workingSet", "thresholdTokens", "thresholdPercent", "batchThresholdTokens")


def held_back(options: Namespace) -> dict[str, object]:
    """The user's own value for each of the folder's settings that costs more, unless the user accepts those."""
    theirs = configuration_for(options).settings
    own = Configuration(None, trusted=True, settings=flag_settings(options), workspace_settings={}).settings
    lines = {key: f"{key}: {as_yaml(value_of(theirs, key))}" for key in _costlier(theirs, own)}
    grants = Grants(workspace_folder(state_folder(), Path.cwd()))
    waiting = {key: line for key, line in lines.items() if not grants.has(GRANT, line)}
    if waiting and _accepts(options, spelled_out(", ".join(waiting.values()))):
        for line in waiting.values():
            grants.add(GRANT, line)
        return {}
    return {key: value_of(own, key) for key in waiting}


def _accepts(options: Namespace, listed: str) -> bool:
    if options.trust:
        return True
    warning = f"This folder's .orihon/config.yml may cost more than your own settings ({listed})."
    if options.command == "chat" and stdin.has_terminal():
        print(f"{warning}\nUse that here from now on? [y/N] ", end="", flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    print(f"orihon: {warning} That is left out until you pass --trust.", file=sys.stderr)
    return False


def _costlier(theirs: Settings, own: Settings) -> list[str]:
    keys = []
    if _is_dearer(theirs.model, own.model, own):
        keys.append("model")
    if theirs.lite_model and _is_dearer(theirs.lite_model, own.lite_model or own.model, own):
        keys.append("liteModel")
    if _largest_context(theirs) > _largest_context(own):
        keys += [f"compaction.{name}" for name in SIZING]
    return [key for key in keys if value_of(theirs, key) != value_of(own, key)]


def _is_dearer(model: str, than: str, settings: Settings) -> bool:
    """Where a price is not known, it may be."""
    price, usual = price_of(model, settings), price_of(than, settings)
    return model != than and not (price and usual and price.input <= usual.input)


def _largest_context(settings: Settings) -> float:
    budget = budget_for(MAX_TOKENS, settings.compaction)
    return budget.size if budget.batch else math.inf
