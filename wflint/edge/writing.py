"""Writing a file so that an interruption leaves either the old one or the new one."""

import os
from pathlib import Path

from wflint.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Keeps the file's permissions, and writes through a symbolic link."""
    try:
        target = Path(os.path.realpath(path))
        # A pipe or a device cannot be replaced, and a link that is still one leads in a circle.
        if (path.exists() and not path.is_file()) or target.is_symlink():
            path.write_bytes(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".wflint-{os.getpid()}.tmp")
        try:
            draft.write_bytes(content)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
