import subprocess
import sys

import jsonschema

from scripts import generate_devices
from scripts.generate_reference import DOCS, pages, schema


def test_the_generated_pages_match_the_code():
    stale = [name for name, text in pages().items() if (DOCS / name).read_text(encoding="utf-8") != text]
    assert not stale, "run `make docs`"


def test_the_device_table_matches_playwright():
    assert generate_devices.TABLE.read_text() == generate_devices.table(), "run scripts/generate_devices.py"


def test_reading_inputs_does_not_import_playwright():
    code = (
        "import sys, farm.formats.inputs as i; i.read_inputs(['a.example'], overrides={'device': 'Pixel 7'})"
    )
    subprocess.run([sys.executable, "-c", f"{code}; assert 'playwright' not in sys.modules"], check=True)


def test_the_schema_takes_shorthands_and_catches_mistakes():
    valid = jsonschema.Draft202012Validator(schema()).is_valid
    assert valid({"url": "a.example", "size": "640x360", "throttle": "3g", "storageState": "auth.json"})
    assert not valid({"url": "a.example", "fsp": 30})
    assert not valid({"jobs": [{"url": "/", "steps": [{"action": "click"}]}]})
    assert not valid({"url": "a.example", "steps": [{"selector": "a"}]})
