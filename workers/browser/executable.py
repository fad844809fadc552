"""Finding the browser, and what else on this machine decides its pixels."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from platformdirs import user_cache_path

from farm.errors import UnavailableError
from farm.settings import Settings

SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
FULL = ("chromium", "chromium-browser", "google-chrome", "chrome", "Google Chrome for Testing")


def find_chromium(settings: Settings, headed: bool = False) -> str:
    """Headless shells come first, wherever they are: only they have the stepped clock."""
    if settings.chromium and not (headed and Path(settings.chromium).name in SHELLS):
        if found := shutil.which(settings.chromium):
            return found
        raise UnavailableError(
            f"FARM_CHROMIUM names {settings.chromium}, which is not a program. Correct or unset it."
        )
    for names in [FULL] if headed else [SHELLS, FULL]:
        if found := next(filter(None, map(shutil.which, names)), None) or _installed_by_playwright(names):
            return found
    package, download = (
        ("chromium", "chromium") if headed else ("chromium-headless-shell", "--only-shell chromium")
    )
    raise UnavailableError(
        f"No browser found. Install one with `apt-get install {package}` or "
        f"`python -m playwright install {download}`, or name one in FARM_CHROMIUM."
    )


def fonts_digest() -> str:
    if not shutil.which("fc-list"):
        return "unknown"
    listing = subprocess.run(
        ["fc-list", "-f", "%{fullname} %{fontversion}\n"], capture_output=True, check=False
    )
    return hashlib.sha256(b"\n".join(sorted(set(listing.stdout.splitlines())))).hexdigest()[:12]


def _installed_by_playwright(names: tuple[str, ...]) -> str | None:
    folder = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or user_cache_path("ms-playwright"))
    programs = [path for name in names for path in folder.glob(f"chromium*/**/{name}") if path.is_file()]
    return str(max(programs, key=lambda path: path.stat().st_mtime)) if programs else None
