"""The variables under which a test runs Orihon: none of the developer's keys, settings, sessions or proxies."""

import functools
import os
import shutil
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
KEY = "sk-ant-dummy-key-for-the-stand-in"
INHERITED = ("PATH", "LANG", "LC_ALL", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "COMSPEC", "PATHEXT")


@functools.cache
def ripgrep():
    shipped = (path for path in REPOSITORY.glob("node_modules/@vscode/ripgrep*/bin/rg*") if path.is_file())
    return next(map(str, shipped), None) or shutil.which("rg")


def private_environment(home, url):
    environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
    if ripgrep():
        environment["PATH"] += os.pathsep + str(Path(ripgrep()).parent)
    homes = dict.fromkeys(("HOME", "USERPROFILE"), str(home))
    return environment | homes | {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}
