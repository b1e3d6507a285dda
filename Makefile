PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint wheel-check bench

demo: .venv/.core
	$(BIN)/fairstakes demo

test: lint
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: .venv/.dev
	.ci/wheel-check $(BIN)/python

bench: .venv/.bench
	$(BIN)/python -m benchmarks $(SUITES)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
