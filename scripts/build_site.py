"""Build the manual's site with Zensical, in the folder that is named. Any warning fails."""

import logging.handlers
import shutil
import sys
import tempfile
from pathlib import Path

import zensical

from scripts.site_pages import ROOT, gather


def build(project: Path) -> None:
    """Build ``project/docs`` into ``project/site``."""
    config = Path(shutil.copy(ROOT / "zensical.toml", project))
    # Zensical's strict mode sees broken links, but no faulty docstring and no unlisted page.
    logged = logging.handlers.BufferingHandler(capacity=sys.maxsize)
    logging.getLogger().addHandler(logged)
    try:
        zensical.build(str(config), {"clean": False, "strict": True})
    finally:
        logging.getLogger().removeHandler(logged)
    faults = [each.getMessage() for each in logged.buffer]
    for page in project.glob("docs/**/*.md"):
        if f'"{page.relative_to(project / "docs").as_posix()}"' not in config.read_text("utf-8"):
            faults.append(f"{page.name} is not in the nav of zensical.toml.")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    # Zensical has no hooks, and reads and writes only below its configuration file.
    with tempfile.TemporaryDirectory() as folder:
        gather(Path(folder, "docs"))
        build(Path(folder))
        shutil.copytree(Path(folder, "site"), sys.argv[1], dirs_exist_ok=True)
