import re
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]


def settings_page(*arguments):
    command = [sys.executable, ROOT / "scripts" / "settings_page.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_yaml_example_in_the_docs_loads_cleanly(configure):
    examples = [
        (page.name, dedent(example))
        for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
        for example in re.findall(r"```ya?ml\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]
    assert examples
    for page, example in examples:
        configuration = configure(example)
        assert configuration.problems + configuration.notices == [], page


def test_the_reference_and_the_schema_are_current():
    result = settings_page("--check")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_stale_reference_fails_the_check_until_it_is_written_again(tmp_path):
    page = Path(shutil.copy(ROOT / "docs" / "settings.md", tmp_path))
    page.write_text(page.read_text("utf-8").replace("| `cacheTtl`", "| `cacheTime`"), "utf-8")
    assert "Stale: config.schema.json, settings.md" in settings_page("--check", "--docs", tmp_path).stderr
    settings_page("--docs", tmp_path)
    assert settings_page("--check", "--docs", tmp_path).returncode == 0
