BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)
PYTEST_ARGS ?= -n auto --maxprocesses 4 --dist loadfile

.PHONY: chaos soak bench-backlog bench-api bench-interfaces fuzz demo test lint format docs tools bench bench-latency bench-regression

demo: .venv/.installed  ## Record the example site on an embedded farm
	@.venv/bin/python scripts/install.py demo
	@.venv/bin/python examples/demo.py

test: tools lint  ## Every check and every test
	.venv/bin/pytest $(PYTEST_ARGS)

tools: .venv/.installed  ## Install what the tests need
	@.venv/bin/python scripts/install.py test

# In an environment of its own, since nothing else needs it or what it brings.
fuzz: .venv/.installed  ## Send the server generated requests, and fail on any 5xx
	.venv/bin/python -m venv .tools/schemathesis
	.tools/schemathesis/bin/pip install -q --disable-pip-version-check schemathesis
	.venv/bin/python scripts/fuzz_api.py $(CURDIR)/.tools/schemathesis/bin/schemathesis

lint: .venv/.installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

format: .venv/.installed
	.venv/bin/ruff check --fix-only .
	.venv/bin/ruff format .

docs: .venv/.installed  ## Rewrite the pages that are generated from the code
	.venv/bin/python scripts/cli_reference.py
	.venv/bin/python scripts/generate_reference.py

bench: .venv/.installed  ## Clips per minute beside other recorders; see ARGS=--help
	@.venv/bin/python scripts/install.py bench
	.venv/bin/python -m benchmarks.throughput $(ARGS)

bench-latency: .venv/.installed  ## One job's cost and delay; see ARGS=--help
	@.venv/bin/python scripts/install.py bench
	.venv/bin/python -m benchmarks.latency $(ARGS)

bench-api: tools  ## ARGS takes --store folder|s3, --jobs N and --site FOLDER
	.venv/bin/python benchmarks/api.py $(ARGS)

bench-interfaces: tools  ## Every command, call, route and page, by batch size; see ARGS=--help
	.venv/bin/python -m benchmarks.interfaces $(ARGS)

bench-regression: tools  ## ARGS takes --pages N and --slots N
	.venv/bin/python benchmarks/regression.py $(ARGS)

chaos: tools  ## Jobs under a seeded schedule of faults. ARGS takes --jobs N and --seed N
	.venv/bin/python -m benchmarks.chaos $(ARGS)

soak: tools  ## Many jobs on one worker, watching its memory. ARGS takes --jobs N
	.venv/bin/python -m benchmarks.chaos.soak $(ARGS)

bench-backlog: tools  ## What operations cost with 100,000 jobs queued
	.venv/bin/python -m benchmarks.chaos.backlog $(ARGS)

.venv/.installed: pyproject.toml constraints.txt
	@PYTHON="$(PYTHON)" sh scripts/venv.sh
	.venv/bin/pip install -q --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@
