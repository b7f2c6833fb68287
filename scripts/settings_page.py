"""Writes the JSON Schema for config.yml and the reference table of docs/settings.md. `--check` only compares."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from orihon.config.describe import as_yaml
from orihon.config.keys import SETTINGS, workspace_may_set
from orihon.config.settings import Settings
from orihon.config.values import accepted

DOCS = Path(__file__).resolve().parent.parent / "docs"
START = "<!-- Written by scripts/settings_page.py: start -->\n"
END = "<!-- Written by scripts/settings_page.py: end -->\n"


def schema() -> str:
    definitions = msgspec.json.schema(Settings)["$defs"]
    for definition in definitions.values():
        definition["additionalProperties"] = False  # So that editors underline a misspelt key.
    root = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | definitions.pop("Settings")
    return json.dumps(root | {"title": "Orihon's config.yml", "$defs": definitions}, indent=2) + "\n"


def table() -> str:
    defaults: dict[str, Any] = msgspec.to_builtins(Settings())
    rows = ["| Key | Default | Takes | Meaning |", "|---|---|---|---|"]
    for key, setting in SETTINGS.items():
        section, _, name = key.rpartition(".")
        default = as_yaml(defaults.get(section, defaults)[name])
        mark = " †" if workspace_may_set(key) else ""
        rows.append(f"| `{key}`{mark} | `{default}` | {accepted(setting.type)} | {setting.description} |")
    return "\n".join(rows) + "\n"


def page(current: str) -> str:
    before, rest = current.split(START)
    _, after = rest.split(END)
    return before + START + table() + END + after


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    parser.add_argument("--docs", type=Path, default=DOCS, help="the folder that holds the two files")
    options = parser.parse_args()
    page_path = options.docs / "settings.md"
    wanted = {options.docs / "config.schema.json": schema(), page_path: page(page_path.read_text("utf-8"))}
    stale = [path for path, text in wanted.items() if not path.exists() or path.read_text("utf-8") != text]
    if options.check and stale:
        sys.exit(f"Stale: {', '.join(path.name for path in stale)}. Run `npm run generate`.")
    for path in stale:
        path.write_text(wanted[path], "utf-8", newline="\n")


if __name__ == "__main__":
    main()
