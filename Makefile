PYTHON ?= python3
CORES ?= all
BIN = .venv/bin

.PHONY: run test lint install

run: .venv/can-run
	$(BIN)/python -m scorenorm run --cores $(CORES)

test: install
	$(BIN)/python -m pytest -n auto

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/python -m snakemake --lint

install: .venv/can-test

.venv/can-run: pyproject.toml envs/requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "scorenorm needs Python 3.11 or later: set PYTHON=..." or 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r envs/requirements.txt -e .
	touch $@

.venv/can-test: .venv/can-run envs/requirements-dev.txt
	$(BIN)/python -m pip install --quiet -r envs/requirements-dev.txt
	touch $@
