"""What the model is told about folds."""

from importlib.resources import files


def prompt(name: str) -> str:
    return files(__name__).joinpath(f"{name}.md").read_text("utf-8").strip()
