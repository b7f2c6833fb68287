"""Writes the extension's files that come from the Python types. With --check, fails if any is stale."""

import json
import sys
from pathlib import Path

import editor_settings
import typescript_wire

ROOT = Path(__file__).parent.parent
WIRE = ROOT / "extension/shared/wire.ts"
MANIFEST = ROOT / "extension/package.json"


def manifest() -> str:
    content = json.loads(MANIFEST.read_bytes())
    content["contributes"]["configuration"] = editor_settings.configuration()
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def main() -> None:
    for path, text in {WIRE: typescript_wire.render(), MANIFEST: manifest()}.items():
        if "--check" not in sys.argv:
            path.write_text(text, encoding="utf-8", newline="\n")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path.relative_to(ROOT)} is stale. Run `npm run generate`.")


if __name__ == "__main__":
    main()
