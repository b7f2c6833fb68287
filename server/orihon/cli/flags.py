"""The settings that flags stand for."""

import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from orihon.cli.exits import UsageError
from orihon.config.keys import SETTINGS
from orihon.config.layers import Configuration
from orihon.config.values import WrongValue, read_value

FLAGS = {
    "model": "model",
    "mode": "permissions.mode",
    "compact_threshold": "compaction.thresholdTokens",
    "compact_batch_threshold": "compaction.batchThresholdTokens",
    "compact_auto_pct": "compaction.thresholdPercent",
}


def flag_settings(options: Namespace) -> dict[str, Any]:
    """Nested as in config.yml."""
    if options.untrusted and options.mode not in (None, "plan"):
        raise UsageError(f"--untrusted changes nothing, so it cannot go with --mode {options.mode}. Leave one out.")
    settings: dict[str, Any] = {}
    for flag, key in FLAGS.items():
        if (typed := getattr(options, flag)) is not None:
            section, _, name = key.rpartition(".")
            (settings.setdefault(section, {}) if section else settings)[name] = _value(flag, key, typed)
    if options.allow:
        # A later layer's list replaces an earlier one's, but this flag adds to it.
        allowed = _configuration(options, {}).settings.permissions.allow
        settings.setdefault("permissions", {})["allow"] = [*allowed, *options.allow]
    return settings


def configuration_for(options: Namespace) -> Configuration:
    return _configuration(options, flag_settings(options))


def _configuration(options: Namespace, settings: dict[str, Any]) -> Configuration:
    return Configuration(Path.cwd(), trusted=not options.untrusted, settings=settings, workspace_settings={})


def _value(flag: str, key: str, typed: str) -> object:
    if key.endswith("Tokens") and re.match(r"-0*[1-9]", typed):
        return "off"  # In a file, -1 means auto.
    try:
        return read_value(typed, SETTINGS[key].type, key.rpartition(".")[2])
    except WrongValue as error:
        raise UsageError(f"--{flag.replace('_', '-')} {error}") from None
