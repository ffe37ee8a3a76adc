"""Reading and updating the project's calibration file."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wflint.edge.reading import parse_json, read_path
from wflint.edge.scanning import relative
from wflint.edge.writing import write_atomically
from wflint.errors import InputError
from wflint.settings import Table
from wflint.usage.measures import Measures, as_object, entry_of, table_of

VERSION = 1


def load_calibration(path: Path) -> Mapping[str, Table]:
    """By workflow id, else by name. Raises `InputError` with the file and the cause."""
    return _read(path)[1]


def update_calibration(path: Path, measured: Mapping[str, Measures]) -> None:
    """Replace these workflows' entries and keep the others."""
    entries = _read(path)[0] if os.path.lexists(path) else {}
    entries.update({key: entry_of(measures) for key, measures in measured.items()})
    whole = {"schema_version": VERSION, "workflows": dict(sorted(entries.items()))}
    text = json.dumps(whole, indent=2, ensure_ascii=False) + "\n"
    write_atomically(path, text.encode(errors="backslashreplace"))


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Table]]:
    try:
        document = as_object(parse_json(read_path(path)), "the file")
        if (version := document.get("schema_version")) != VERSION:
            raise InputError(f'"schema_version" is {version!r:.20}, and this wflint reads version {VERSION}')
        entries = as_object(document.get("workflows"), '"workflows"')
        return entries, {key: table_of(entry, f'workflows."{key}"') for key, entry in entries.items()}
    except InputError as error:
        raise InputError(f"{relative(path)}: {error}") from None
