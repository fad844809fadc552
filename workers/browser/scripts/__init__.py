"""JavaScript that runs in pages. Each file is one function expression."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

# The binding through which scripts report to the worker.
REPORT = "__farmReport"


@cache
def source(name: str) -> str:
    return files(__name__).joinpath(f"{name}.js").read_text()


def call(name: str, *arguments: Any) -> str:
    return f"({source(name)})(...{json.dumps(arguments)})"
