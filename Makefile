PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check bench picture snapshots

run: .venv/installed  ## start the debugger; ARGS="my.csv" passes arguments
	$(BIN)/gdtui $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev  ## ONLY=steps, reading or screen runs one group
	$(BIN)/python -m compileall -q gdtui
	$(BIN)/python tests/benchmarks/run.py $(ONLY)

picture: .venv/installed  ## redraw the README's picture of the screen
	$(BIN)/gdtui screen --keys "s s s" --size 120x38 --svg docs/screen.svg > /dev/null

snapshots: .venv/installed-dev  ## accept a deliberate change to the screen
	$(BIN)/pytest -q --snapshot-update

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
