"""Install what `tools.py` lists and this machine lacks, or say exactly what to install.

Usage: .venv/bin/python scripts/install.py demo|test|bench
"""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tools import BENCH, DEMO, NPM, TEST, TOOLS, Tool

BIN = Path(sys.executable).parent


def run(*command: str | Path) -> bool:
    words = [str(word) for word in command]
    print("+", shlex.join(words), file=sys.stderr, flush=True)
    return subprocess.run(words, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode == 0


def as_root() -> list[str] | None:
    """The prefix that runs a command as root without asking for a password, if there is one."""
    if os.geteuid() == 0:
        return []
    if shutil.which("sudo") and subprocess.run(["sudo", "-n", "true"], capture_output=True).returncode == 0:
        return ["sudo", "-n"]
    return None


def from_apt(tools: list[Tool]) -> None:
    packages = [tool.apt for tool in tools if tool.apt]
    wanted = packages or any(tool.unpacked for tool in tools)
    if not wanted or not shutil.which("apt-get") or (root := as_root()) is None:
        return
    apt_get = [*root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    run(*apt_get, "update")
    # One name that this distribution lacks would stop the installation of all the others.
    known = [
        package
        for package in packages
        if subprocess.run(["apt-cache", "show", package], capture_output=True).stdout
    ]
    run(*apt_get, "install", "-y", "--no-install-recommends", *known)


def from_unpacking(tools: list[Tool]) -> None:
    for tool in tools:
        if not tool.unpacked or not shutil.which("apt-get"):
            continue
        folder = TOOLS / "deb" / tool.unpacked
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.chdir(folder):
            run("apt-get", "-qq", "download", tool.unpacked)
        for package in folder.glob("*.deb"):
            run("dpkg", "-x", package, folder)
            package.unlink()
        link(tool, folder / "usr" / "bin")


def from_conda(tools: list[Tool]) -> None:
    installer = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    for tool in tools:
        if not tool.conda:
            continue
        prefix = TOOLS / "conda" / tool.conda.partition("=")[0]
        if installer and not (prefix / "bin" / tool.programs[0]).exists():
            channel = ["--override-channels", "-c", "conda-forge"]
            run(installer, "create", "-q", "-y", "-p", prefix, *channel, tool.conda)
        link(tool, prefix / "bin")


def link(tool: Tool, folder: Path) -> None:
    for name in tool.programs:
        if (folder / name).exists():
            (BIN / name).unlink(missing_ok=True)
            (BIN / name).symlink_to(folder / name)


def from_playwright(tools: list[Tool]) -> None:
    if browsers := [tool.playwright for tool in tools if tool.playwright]:
        run(sys.executable, "-m", "playwright", "install", *browsers)


def from_npm() -> bool:
    folder = TOOLS / "npm"

    def version(package: str) -> str | None:
        manifest = folder / "node_modules" / package / "package.json"
        return json.loads(manifest.read_text())["version"] if manifest.exists() else None

    if all(version(package) == wanted for package, wanted in NPM.items()):
        return True
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(json.dumps({"private": True, "dependencies": NPM}))
    # Install scripts would download browsers and report statistics.
    quiet = ["--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", "--no-update-notifier"]
    if not run("npm", "install", "--prefix", folder, *quiet):
        return False
    for binary in folder.glob("node_modules/agent-browser/bin/agent-browser-*"):
        binary.chmod(0o755)
    return True


def explain(missing: list[Tool]) -> None:
    lines = ["", "These could not be installed from here:"]
    for tool in missing:
        ways = [
            tool.apt and f"Debian: sudo apt-get install {tool.apt}",
            tool.conda and f"any system: put micromamba or conda on PATH and run this again ({tool.conda})",
            f"by hand: install {tool.elsewhere}",
        ]
        lines.append(f"  {tool.name}{' (optional)' if tool.optional else ''}")
        lines += [f"    {way}" for way in ways if way]
    print("\n".join(lines), file=sys.stderr)


def main(purpose: str) -> int:
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    missing = [tool for tool in {"demo": DEMO, "test": TEST, "bench": BENCH}[purpose] if not tool.present()]
    for source in (from_apt, from_unpacking, from_conda, from_playwright):
        source(missing)
        missing = [tool for tool in missing if not tool.present()]
    if missing:
        explain(missing)
    if any(not tool.optional for tool in missing) or (purpose != "demo" and not from_npm()):
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
