"""Matches commands against the user's rules. An allowance is read narrowly, and a denial broadly."""

import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import dropwhile
from typing import NamedTuple

from orihon.tools.command_syntax import SimpleCommand, all_commands, plain_commands
from orihon.tools.grants import Grants

# Programs that take a command line as one argument.
_SHELLS = re.compile(r"(ba|da|z|k|c|tc|fi|a)?sh|nu|pwsh|powershell|cmd|eval|su|ssh|watch|trap")
# Programs whose later arguments are a command.
_WRAPPERS = re.compile(
    r"sudo|doas|env|command|builtin|exec|time|timeout|nice|ionice|nohup|setsid|stdbuf|xargs|parallel|find|fd|"
    r"busybox|strace|flock|chroot|wsl|npx|pnpx|bunx|uvx|pipx|noglob|coproc"
)
_WRAPPING_SUBCOMMANDS = {"run", "exec", "x", "dlx", "tool"}
# Programs that run whatever their arguments say, destroy files, or change what later commands mean.
_OPEN_ENDED = re.compile(
    r"(python|pypy|ruby|perl|php|lua)[\d.]*w?|py|node(js)?|deno|bun|tsx|ts-node|java|julia|r(script)?|osascript|"
    r"[gmn]?awk|sed|source|\.|rm|rmdir|del|remove-item|shred|dd|mv|cp|ln|tee|chmod|chown|curl|wget|"
    r"cd|pushd|alias|set|shopt|hash|printf|read|test|let"  # The last four evaluate a quoted `a[$(command)]`.
)
# Programs that are too broad to allow without a subcommand.
_SUITES = re.compile(
    r"git|gh|hg|npm|pnpm|yarn|pip[\d.]*|uv|poetry|conda|cargo|go|dotnet|mvnw?|gradlew?|make|just|bundle|"
    r"docker|podman|kubectl|helm|terraform|aws|gcloud|az|brew|apt(-get)?|systemctl"
)
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")
_ASSIGNMENT = re.compile(r"\w+\+?=")
_SAME_IN_ANY_SHELL = re.compile(r"[\w ./:=+&|-]*", re.ASCII)
NESTING_LIMIT = 4
ARGUMENT_LIMIT = 256  # After a wrapper any word may be the program, and giving each all the rest would be quadratic.


class Grant(NamedTuple):
    kind: str
    value: str


def grants_needed(line: str, allow: Sequence[str], grants: Grants, posix: bool) -> list[Grant] | None:
    """What "Always allow" would have to remember for this line to pass. None if no rule can let it pass."""
    commands = plain_commands(line) if posix or _SAME_IN_ANY_SHELL.fullmatch(line) else None
    if commands is None:
        return None
    allowed = [words for rule in allow if (words := _words(rule))]
    remembered = [words for rule in grants.values("prefix") if (words := _words(rule))]
    exact = grants.values("command")
    needed = []
    for command in commands:
        grant = _grant_for(command)
        prefixes = allowed + remembered if grant.kind == "prefix" or _has_subcommand(command) else allowed
        if command.source not in exact and not any(command.words[: len(words)] == words for words in prefixes):
            needed.append(grant)
    return list(dict.fromkeys(needed))


def denying_rule(line: str, deny: Sequence[str]) -> str | None:
    rules = {rule: list(dropwhile(_ASSIGNMENT.match, _words(rule))) for rule in deny}
    for program, arguments in _invocations(line, NESTING_LIMIT):
        for rule, words in rules.items():
            if words and _fits(program, _program(words[0])) and _begins_with(arguments, words[1:]):
                return rule
    return None


def _words(rule: str) -> list[str]:
    """People also write a prefix as `npm test *` or `npm test:*`."""
    rule = re.sub(r"[ :]\*$", "", rule.strip())
    try:
        return shlex.split(rule)
    except ValueError:
        return rule.split()


def _program(word: str) -> str:
    return re.sub(r"\.(exe|cmd|bat)$", "", word.replace("\\", "/").rpartition("/")[2].lower())


def _has_subcommand(command: SimpleCommand) -> bool:
    return len(command.words) > 1 and bool(_SUBCOMMAND.fullmatch(command.words[1]))


def _grant_for(command: SimpleCommand) -> Grant:
    words, program = command.words, _program(command.words[0])
    exactly = Grant("command", command.source)
    if _ASSIGNMENT.match(words[0]) or any(kind.fullmatch(program) for kind in (_SHELLS, _WRAPPERS, _OPEN_ENDED)):
        return exactly
    if _has_subcommand(command):
        return exactly if words[1] in _WRAPPING_SUBCOMMANDS else Grant("prefix", shlex.join(words[:2]))
    return exactly if _SUITES.fullmatch(program) else Grant("prefix", shlex.join(words[:1]))


def _invocations(line: str, depth: int) -> Iterator[tuple[str, list[str]]]:
    """Each program that a line may start, with its arguments."""
    for words in all_commands(line):
        wrapped = takes_line = False
        for at, word in enumerate(words):
            if takes_line and depth and re.search(r"[\s;&|]", word):
                yield from _invocations(word, depth - 1)
            if _ASSIGNMENT.match(word):
                continue
            program = _program(word)
            yield program, words[at + 1 : at + ARGUMENT_LIMIT if wrapped else None]
            takes_line = takes_line or bool(_SHELLS.fullmatch(program))
            runs_next = not _WRAPPING_SUBCOMMANDS.isdisjoint(words[at + 1 : at + 2])
            wrapped = wrapped or takes_line or runs_next or bool(_WRAPPERS.fullmatch(program))
            if not wrapped:
                break


def _begins_with(arguments: list[str], prefix: list[str]) -> bool:
    """Options may stand anywhere, so `git push -f` matches `git -C app push origin -f`."""
    options = {option for argument in arguments for option in _options(argument)}
    for word in prefix:
        if not options.issuperset(_options(word.removesuffix("*"))):
            return False
    wanted = [word for word in prefix if not word.startswith("-")]
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        if wanted and _fits(argument, wanted[0]):
            wanted.pop(0)
        elif not (argument.startswith("-") or previous.startswith("-")):
            break
    return not wanted


def _fits(word: str, denied: str) -> bool:
    return word == denied or ("*" in denied and fnmatchcase(word, denied))


def _options(word: str) -> list[str]:
    """`-rf` is `-r` and `-f`."""
    if word.startswith("--"):
        return [word, word.partition("=")[0]]
    return [f"-{letter}" for letter in word[1:]] if word.startswith("-") else []
