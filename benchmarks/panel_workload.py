"""Prepares one of workloads.py for panel.mjs, and prints it as JSON: `panel_workload.py NAME SIZE WORKSPACE`."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

from workloads import WHOLE_WINDOW, WORKLOADS


def step_of(reply):
    (block,) = reply.blocks
    return block["text"] if block["type"] == "text" else {"calls": [[block["name"], block["input"]]]}


def main(name, size, workspace):
    workload, replies = WORKLOADS[name], []
    prompt = workload.prepare(workspace, SimpleNamespace(script=lambda *steps: replies.extend(steps)), size)
    work = {"prompt": prompt, "steps": [*map(step_of, replies)], "history": workload.history(size)}
    json.dump(work | {"unit": workload.unit, "wholeWindow": workload.settings == WHOLE_WINDOW}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
