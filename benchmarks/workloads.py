"""The work that the benchmarks time. Each prepares a workspace and a script, and returns a prompt."""

import io
import random
import sys
from collections.abc import Callable
from typing import NamedTuple

import rig  # noqa: F401 (It puts the harness on the path.)
from PIL import Image

from harness import call, filler, say

TOKENS_PER_MEGABYTE = 312_500


class Workload(NamedTuple):
    prepare: Callable  # (workspace, model, size) -> the prompt.
    sizes: tuple[int, int]  # A usual one, and ten times that.
    unit: str
    settings: dict
    history: Callable = lambda size: []  # Prompts to send first, untimed.


def flood(workspace, model, megabytes):
    (workspace / "flood.py").write_text(
        "import sys\nlines = b'%s\\n' % (b'x' * 99) * 10_000\n"
        f"for _ in range({megabytes}): sys.stdout.buffer.write(lines)\n"
    )
    model.script(call("shell", command=f"{sys.executable} flood.py"), say("Done."))
    return "Run it."


def paste(workspace, model, kilobytes):
    model.set(window=2_000_000)  # So that the paste is sent, not refused.
    return filler(kilobytes * TOKENS_PER_MEGABYTE // 1000)


def argument(workspace, model, kilobytes):
    model.script(call("write", path="big.txt", content=filler(kilobytes * TOKENS_PER_MEGABYTE // 1000)), say("Done."))
    return "Write it."


def grep(workspace, model, files):
    for number in range(files):
        folder = workspace / f"package{number // 100}"
        folder.mkdir(exist_ok=True)
        (folder / f"module{number}.py").write_text(f"def function_{number}():\n    return {number}\n")
    model.script(call("grep", pattern=r"function_\d*777\("), say("Done."))
    return "Find it."


def images(workspace, model, count):
    """Screenshots of 1920 by 1080 with a noisy band, about 200 KB each."""
    for number in range(count):
        picture = Image.new("RGB", (1920, 1080), (30, 30, number))
        picture.paste(Image.frombytes("RGB", (1920, 32), random.Random(number).randbytes(1920 * 32 * 3)))
        picture.save(data := io.BytesIO(), "PNG")
        (workspace / f"{number}.png").write_bytes(data.getvalue())
    return "Look at " + " ".join(f"@{number}.png" for number in range(count))


def fold(workspace, model, thousands):
    return "/compact"


def history_of(thousands):
    return [filler(thousands * 1000 // 20 * 97 // 100, seed) for seed in range(20)]


WHOLE_WINDOW = {"compaction": {"workingSet": "full", "enabled": False}}
WORKLOADS = {
    "command output": Workload(flood, (10, 100), "MB", {}),
    "paste": Workload(paste, (500, 5000), "KB", WHOLE_WINDOW),
    "tool argument": Workload(argument, (100, 1000), "KB", WHOLE_WINDOW),
    "grep": Workload(grep, (10_000, 100_000), "files", {}),
    "images": Workload(images, (10, 100), "images", WHOLE_WINDOW),
    "fold": Workload(fold, (100, 1000), "thousand tokens", WHOLE_WINDOW, history_of),
}
