import asyncio
import re
from typing import Annotated

from msgspec import Meta

from orihon.session.entries import Outcome
from orihon.tools.places import is_secret
from orihon.tools.ripgrep import STOPPED, Found, Scope, listed, scopes, search
from orihon.tools.tool import Call, Tool

LINE_WIDTH = 300
_MATCH = re.compile(r"^\./([^\0\n]*)\0(.*?)\r?\n", re.MULTILINE)


class Grep(Tool):
    description = (
        "Search files with a ripgrep regex; (?i) ignores case. Skips ignored files. "
        "glob filters the files; context adds lines around each match."
    )
    target_field = "pattern"
    read_only = True

    pattern: Annotated[str, Meta(min_length=1)]
    path: str = ""
    glob: str = ""
    context: Annotated[int, Meta(ge=0, le=1000)] = 0
    files_only: bool = False

    async def run(self, call: Call) -> Outcome:
        options = [f"--regexp={self.pattern}", "--crlf", "--with-filename", "--line-number", "--no-heading"]
        options += [f"--context={self.context}", f"--max-columns={LINE_WIDTH}", "--max-columns-preview"]
        options += ["--files-with-matches"] * self.files_only
        lines, whole = [], True
        for scope in await scopes(call.host, self.path, self.glob):
            call.secret |= scope.place.secret
            found = await search(call.host, scope, options)
            lines += await asyncio.to_thread(self._lines, scope, found)
            whole &= found.whole
        return Outcome(text="\n".join(lines if whole else [*lines, STOPPED]) or "No matches.")

    def _lines(self, scope: Scope, found: Found) -> list[str]:
        """Each file's label once, then its matches."""
        matches: dict[str, list[str]] = {path: [] for path in listed(found)} if self.files_only else {}
        if not self.files_only:
            for path, line in _MATCH.findall(found.text):
                matches.setdefault(path, []).append(line)
        if not scope.place.path.is_dir():
            return [line for lines in matches.values() for line in lines or [scope.place.label]]
        allowed = (path for path in sorted(matches) if scope.place.secret or not is_secret(path))
        return [line for path in allowed for line in (scope.prefix + path, *matches[path])]
