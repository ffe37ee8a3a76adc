"""Config lines that work when pasted."""

import json
import re

from wflint.reports.text import printable


def dotted(*keys: str) -> str:
    """Such as `workflows."Help desk".runs-per-day`."""
    return ".".join(key if re.fullmatch(r"[a-z0-9_-]+", key) else _quoted(key) for key in keys)


def _quoted(text: str) -> str:
    """JSON's escapes are TOML's too."""
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(char if printable(char) == char else f"\\u{ord(char):04x}" for char in escaped)
