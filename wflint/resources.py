"""Where the bundled data lies: inside the package in a wheel, at the root in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).parent
_DATA = PACKAGE / "_data" if (PACKAGE / "_data").is_dir() else PACKAGE.parent

RULES = _DATA / "rules"
PRICES = _DATA / "prices"
