"""Makes the long session that panel.mjs opens: `panel_session.py WORKSPACE HOME MESSAGES`."""

import sys
from pathlib import Path

from rig import finish

from harness import Orihon, ScriptedModel, private_environment

REPLY = """Step {0} is done. The change is in `src/fold.py:{0}`, and **the tests pass**.

```python
def fold_{0}(sheet, times=2):
    return [crease(sheet) for _ in range(times)]
```

- It keeps the margins.
- It is ready for review."""


def main(workspace, home, messages):
    with ScriptedModel() as model:
        model.recording = False
        orihon = Orihon(workspace, private_environment(home, model.url))
        orihon.configure(compaction={"workingSet": 30_000})
        for number in range(1, messages // 2 + 1):
            model.script(REPLY.format(number))
            finish(orihon, f"Please do step {number}.")
        orihon.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
