PYTHON ?= python3
OLDEST ?= python3.11
NEWEST ?= python3.14
WORKERS ?= 2
# With +cpu, pip fails where it has no CPU build, and does not fetch a CUDA build of several GB.
TORCH ?= torch==2.13.0+cpu
BIN := .venv/bin

.PHONY: run test test-pytorch test-versions test-floors test-newest check bench picture snapshots

run: .venv/installed  ## start the debugger; ARGS="my.csv" passes arguments
	$(BIN)/gdtui $(ARGS)

test: .venv/installed-dev  ## skips tests/pytorch, unless GDTUI_TORCH_PYTHON names a Python with PyTorch
	$(BIN)/pytest -q -rfEs -n $(WORKERS)

test-pytorch: .venv/installed-dev .venv-torch/installed  ## only tests/pytorch, with PyTorch in an environment of its own
	GDTUI_TORCH_PYTHON="$(CURDIR)/.venv-torch/bin/python" $(BIN)/pytest -q -n $(WORKERS) tests/pytorch $(ARGS)

test-versions: test-floors test-newest  ## both ends of the range that pyproject.toml allows

test-floors: .venv-floors/installed  ## the OLDEST Python, with each dependency at exactly its floor
	.venv-floors/bin/pytest -q -n $(WORKERS) $(ARGS)

test-newest: .venv-newest/installed  ## the NEWEST Python, with the latest releases; delete .venv-newest to update them
	.venv-newest/bin/pytest -q -n $(WORKERS) $(ARGS)

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev  ## ONLY=steps, models, reading, screen, scripts, check, pytorch or advice runs one group
	$(BIN)/python -m compileall -q gdtui
	$(BIN)/python tests/benchmarks/run.py $(ONLY)

picture: .venv/installed  ## redraw the README's picture of the screen
	$(BIN)/gdtui screen docs/examples/train.py --keys "s s s" --size 120x36 --svg docs/screen.svg > /dev/null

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

.venv-torch/bin/python:
	$(OLDEST) -m venv .venv-torch

# Compiling only the modules that a training script imports is quicker than compiling them all.
.venv-torch/installed: | .venv-torch/bin/python
	.venv-torch/bin/python -m pip install --quiet --no-compile "$(TORCH)" numpy
	PYTHONDONTWRITEBYTECODE= .venv-torch/bin/python -c "import torch; torch.optim.SGD([torch.zeros(1)]).step()"
	touch $@

# Each "name>=version" becomes "name==version", so pip fails if the floors cannot be installed together.
define PRINT_FLOORS
import pathlib, tomllib
project = tomllib.loads(pathlib.Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in project["dependencies"]:
    print(requirement.replace(">=", "==", 1))
endef
export PRINT_FLOORS

.venv-floors/bin/python:
	$(OLDEST) -m venv .venv-floors

.venv-floors/installed: pyproject.toml | .venv-floors/bin/python
	.venv-floors/bin/python -c "$$PRINT_FLOORS" > .venv-floors/floors.txt
	.venv-floors/bin/python -m pip install --quiet --constraint .venv-floors/floors.txt --editable ".[dev]"
	touch $@

.venv-newest/bin/python:
	$(NEWEST) -m venv .venv-newest

.venv-newest/installed: pyproject.toml | .venv-newest/bin/python
	.venv-newest/bin/python -m pip install --quiet --upgrade --upgrade-strategy eager --editable ".[dev]"
	touch $@
