PYTHON ?= python3
BIN := .venv/bin

.PHONY: run quick test lint

run: .venv/installed
	$(BIN)/python app.py

quick: .venv/installed-dev
	$(BIN)/python -m pytest -m "not slow"

test: .venv/installed-dev
	$(BIN)/python -m pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/deno lint
	$(BIN)/deno check grounding/ui/static/main.js
	$(BIN)/deno fmt --check

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install -e '.[dev]'
	touch $@
