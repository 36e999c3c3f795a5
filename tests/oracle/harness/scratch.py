"""Folders for the files that tests make. conftest.py says where they go."""

import tempfile
from pathlib import Path

# Removed with its test, unless the test fails. None outside a test.
test_folder: Path | None = None
# Lasts for the whole run. None outside pytest, which means the system's temporary folder.
run_folder: Path | None = None


def new_folder(lasting: bool = False) -> Path:
    """An empty folder, which outlives the current test only if `lasting`."""
    parent = run_folder if lasting or test_folder is None else test_folder
    return Path(tempfile.mkdtemp(prefix="aotc-", dir=parent))
