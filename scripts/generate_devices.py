"""Write farm/model/devices.json from Playwright's descriptors, so that `farm` need not import it."""

import json
from pathlib import Path

from playwright.sync_api import sync_playwright

TABLE = Path(__file__).parent.parent / "farm/model/devices.json"


def table() -> str:
    with sync_playwright() as playwright:
        rows = {
            name: [
                device["viewport"]["width"],
                device["viewport"]["height"],
                device["device_scale_factor"],
                device["is_mobile"],
                device["has_touch"],
                device["user_agent"],
            ]
            for name, device in sorted(playwright.devices.items())
        }
    return (
        "{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items()) + "\n}\n"
    )


if __name__ == "__main__":
    TABLE.write_text(table(), encoding="utf-8")
