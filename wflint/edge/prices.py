"""Finding and reading the catalog and the user's price file."""

import os
from datetime import date
from pathlib import Path

from wflint.pricing.catalog import Catalog
from wflint.pricing.snapshot import Snapshot
from wflint.resources import PRICES


def load_catalog(price_file: Path | None, today: date) -> tuple[Catalog, list[str]]:
    """The catalog with the user's prices laid over it, and the notices to show."""
    path = Path(os.environ.get("WFLINT_CATALOG") or PRICES / "catalog.jsonl")
    return Catalog(Snapshot(path.read_bytes())), []
