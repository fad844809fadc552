"""Chromium's command line."""

import shutil
from pathlib import Path
from typing import Literal

Mode = Literal["live", "stepped", "headed"]

# Enough for the tiles and frames of a few 4K slots. Containers get 64 MB unless told otherwise.
SHARED_MEMORY_NEEDED = 1024**3
# A page that needs more script heap than this is leaking.
HEAP_LIMIT_MB = 2048

QUIET = """
--no-first-run --no-default-browser-check --no-startup-window --disable-field-trial-config
--disable-breakpad --disable-background-networking --disable-component-update --disable-sync
--disable-extensions --disable-default-apps --metrics-recording-only --password-store=basic
--use-mock-keychain --mute-audio
"""
UNTHROTTLED = """
--disable-background-timer-throttling --disable-backgrounding-occluded-windows
--disable-renderer-backgrounding --disable-ipc-flooding-protection --disable-hang-monitor
--disable-popup-blocking --disable-prompt-on-repost --disable-back-forward-cache --allow-pre-commit-input
"""
# Software drawing, with WebGL, gives the same pixels on every machine.
PIXELS = """
--disable-gpu --enable-unsafe-swiftshader --force-color-profile=srgb --font-render-hinting=none
--disable-lcd-text --hide-scrollbars
"""
# UDP would pass by the egress proxy. The headless shell and the full browser each heed only their own flag.
TCP_ONLY = """
--disable-quic --force-webrtc-ip-handling-policy=disable_non_proxied_udp
--webrtc-ip-handling-policy=disable_non_proxied_udp
"""
# A tab and its iframes stay in one process, so one clock and one set of request rules cover them all.
# Jobs never share a process: each has its own context.
ONE_PROCESS_A_TAB = "--disable-site-isolation-trials --enable-features=NetworkServiceInProcess2"
FEATURES_OFF = (
    *("RenderDocument", "SpareRendererForSitePerProcess", "IsolateSandboxedIframes"),
    *("OriginAgentClusterDefaultEnable", "PaintHolding", "HttpsUpgrades", "Prerender2"),
    # These call Google.
    *("Translate", "MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying"),
    "AutofillServerCommunication",
    # Paints "Debugger paused" over a page whenever it opens a popup.
    "ShowHudDisplayForPausedPages",
    # After a click, holds back answers until a frame, while the stepped clock holds back the frame.
    "DeferRendererTasksAfterInput",
)
HEADLESS = """
--headless
--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4
"""
STEPPED = """
--enable-begin-frame-control --run-all-compositor-stages-before-draw --disable-new-content-rendering-timeout
--disable-threaded-animation --disable-threaded-scrolling --disable-checker-imaging
--disable-image-animation-resync --disable-smooth-scrolling --disable-partial-raster
"""


def flags(mode: Mode, profile: Path, sandbox: bool) -> list[str]:
    groups = [QUIET, UNTHROTTLED, PIXELS, TCP_ONLY, ONE_PROCESS_A_TAB]
    groups += {"live": [HEADLESS], "stepped": [HEADLESS, STEPPED], "headed": []}[mode]
    chosen = " ".join(groups).split()
    chosen += [
        "--remote-debugging-pipe",
        f"--user-data-dir={profile}",
        f"--js-flags=--max-old-space-size={HEAP_LIMIT_MB}",
    ]
    chosen.append("--disable-features=" + ",".join(FEATURES_OFF))
    if not sandbox:
        chosen.append("--no-sandbox")
    if not (Path("/dev/shm").is_dir() and shutil.disk_usage("/dev/shm").free >= SHARED_MEMORY_NEEDED):
        chosen.append("--disable-dev-shm-usage")
    return chosen
