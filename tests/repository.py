"""Versions of workflows, as files and as commits, in the current folder."""

from pathlib import Path

from tests.build import Flow, ask, hourly
from tests.scratch import ANSWERS, git


def desk(model="gpt-4.1-mini", name="Desk", **more):
    """Costs $0.0001632 a run, or $0.000816 on gpt-4.1, and runs 24 times a day."""
    return Flow(hourly(), ask(model=model, **{"max_tokens": 200, **more}), name=name)


def put(files):
    """Each is a `Flow`, a text, or None for a file to delete."""
    for name, content in files.items():
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        elif isinstance(content, Flow):
            content.write(path)
        else:
            path.write_text(content, encoding="utf-8")


def commit(files):
    if not Path(".git").exists():
        git("init", "--initial-branch=main")
        put({"wflint.toml": ANSWERS})
    put(files)
    git("add", "--all")
    git("commit", "--allow-empty", "--message=Change")
    return git("rev-parse", "HEAD")
