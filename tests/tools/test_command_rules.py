import random
import shutil
import subprocess

import pytest

from orihon.tools.command_rules import denying_rule, grants_needed
from orihon.tools.command_syntax import plain_commands
from orihon.tools.grants import Grants

ALLOW = ["npm test", "git status", "head", "make lint:*", " "]


@pytest.fixture
def grants(tmp_path):
    return Grants(tmp_path)


def needed(line, grants, posix=True):
    found = grants_needed(line, ALLOW, grants, posix)
    return found and [grant.value for grant in found]


@pytest.mark.parametrize(
    "line",
    [
        "npm test",
        "npm  'test' -- --grep 'a; b $(c)' \"end$\"",
        "npm test 2>&1 | head -n 20",
        "git status >/dev/null && npm test\nmake lint all",
    ],
)
def test_a_line_passes_if_every_command_is_allowed(line, grants):
    assert needed(line, grants) == []


@pytest.mark.parametrize("joint", [";", " && ", " || ", " | ", " & ", "\n"])
def test_a_command_chained_onto_an_allowed_one_needs_its_own_allowance(joint, grants):
    assert needed(f"npm test{joint}touch -c a", grants) == ["touch"]


@pytest.mark.parametrize(
    "line",
    [
        "npm test $(touch a)",
        "npm test `touch a`",
        'npm test "${x:-`touch a`}"',
        "npm test $FLAGS",
        "npm test > a",
        "npm test 2>>a",
        "npm test >&a",
        "head < a",
        "head <(touch a)",
        "head <<E\n`touch a`\nE",
        "git >/dev/null status",
        "PATH=.; npm test",
        "head() { touch a; }; head",
        "npm test 'unclosed",
        "npm test\r#; touch a",
        "head \\ #; touch a",
        "",
    ],
)
def test_no_rule_allows_a_substitution_a_redirection_or_unclear_syntax(line, grants):
    assert needed(line, grants) is None


@pytest.mark.parametrize(
    ("line", "remembered"),
    [
        ("cargo build --release", "cargo build"),
        ("pytest -q tests/", "pytest"),
        ("npm testify", "npm testify"),
        ("./npm test", "./npm test"),
        ("git -C app push", "git -C app push"),
        ("npm run build -- -w", "npm run build -- -w"),
        ("rm -rf build", "rm -rf build"),
        ("/usr/bin/python3.12 -c 'print(1)'", "/usr/bin/python3.12 -c 'print(1)'"),
        ("bash setup now", "bash setup now"),
        ("sudo ls -l", "sudo ls -l"),
        ("CI=1 npm test", "CI=1 npm test"),
    ],
)
def test_always_allow_remembers_a_subcommand_or_the_exact_command(line, remembered, grants):
    [grant] = grants_needed(line, ALLOW, grants, True)
    assert grant.value == remembered
    grants.add(*grant)
    assert needed(line, grants) == []


@pytest.mark.parametrize(
    ("granted", "other"),
    [("rm a", "rm a b"), ("rm '*'", "rm *"), ("git", "git push"), ("git log", "git push"), ("uv run a", "uv run b")],
)
def test_a_grant_covers_no_more_than_it_showed(granted, other, grants):
    grants.add(*grants_needed(granted, [], grants, True)[0])
    assert needed(other, grants)


def test_another_shells_line_passes_only_without_quotes_or_escapes(grants):
    assert needed("npm test | head -n 3", grants, posix=False) == []
    assert needed(r"head 'a\' '; touch a; # '", grants, posix=False) is None


@pytest.mark.parametrize(
    "line",
    [
        "git push",
        "true && X=1 /usr/bin/git 'push' origin",
        "git -C app --no-pager push",
        "echo $(git push)",
        "cat <<E\n`git push`\nE",
        "for i in 1; do \\git pu\\\nsh; done",
        "sudo -u me env A=1 git push",
        "uv run git push",
        "bash -lc 'cd a; sh -c \"git push\"'",
        "git >log push",
        "git push; (",
        "ls | xargs rm -f -r",
        "find . -exec rm a -fr {} +",
    ],
)
def test_a_denied_command_is_found_however_it_is_wrapped(line):
    assert denying_rule(line, ["git push", "rm -rf"])


@pytest.mark.parametrize(
    ("rule", "denied", "other"),
    [
        ("git push*", "git push origin", "git pull"),
        ("git * --force", "git push origin --force", "git push origin"),
        ("git push --force*", "git push --force", "git push"),
        ("mkfs*", "mkfs.ext4 disk", "make"),
        ("rm -rf /*", "rm -rf /srv", "rm -rf build"),
        ("CI=1 npm publish", "CI=1 npm publish", "CI=1 npm test"),
        ("rm -rf", f"rm {'a ' * 300}-rf", "rm a"),
    ],
)
def test_a_denial_means_what_it_seems_to(rule, denied, other):
    assert [denying_rule(line, [rule]) for line in (denied, other)] == [rule, None]


@pytest.mark.parametrize("line", ["git commit -m push", "git stash push", "echo git push", "rm -f a", "git pushy"])
def test_a_denial_leaves_other_commands_alone(line):
    assert denying_rule(line, ["git push", "rm -rf", ""]) is None


@pytest.mark.parametrize("shell", [name for name in ("bash", "dash", "zsh") if shutil.which(name)])
def test_a_real_shell_runs_nothing_in_a_plain_line_that_the_parser_missed(shell, tmp_path):
    """`bb` leaves a file behind, as does any redirection."""
    pieces = [*" ;&|\n'\"\\#$`(){}<>=!~*[]\t", " ", " ", "aa", "aa ", "bb", " bb", "&&", " 2>&1", " >/dev/null ", "x"]
    chance, checked = random.Random(3), 0
    while checked < 400:
        line = "aa " + "".join(chance.choices(pieces, k=chance.randrange(2, 9)))
        commands = plain_commands(line)
        if commands and all(command.words[0] == "aa" for command in commands):
            script = f"aa() {{ :; }}; bb() {{ : >ran; }}\n{line}"
            subprocess.run([shutil.which(shell), "-c", script], cwd=tmp_path, env={"PATH": ""}, capture_output=True)
            assert not list(tmp_path.iterdir()), line
            checked += 1
