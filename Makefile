PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS ?= judge lockstep rush reading site timing auditor assurance scale

# Tests and benchmarks start `league` hundreds of times, and without a cache each start compiles it anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench mutate fuzz

demo: .venv/core
	$(BIN)/league demo

test: .venv/dev
	$(BIN)/pytest -q -n auto

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy .packaging/hook.py
	$(BIN)/lint-imports

# Every benchmark runs, and then it fails if any of them did.
bench: .venv/dev
	@status=0; for name in $(BENCHMARKS); do \
		echo; echo "== $$name"; $(BIN)/python -m tests.benchmarks.$$name || status=1; \
	done; exit $$status

mutate: .venv/dev
	$(BIN)/python -m tests.mutation

fuzz: .venv/dev
	$(BIN)/python -m pip install --quiet atheris
	$(BIN)/python -m tests.fuzz.run

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/core
