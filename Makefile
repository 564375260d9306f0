PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install seeds blind mutation guards

demo: install
	$(BIN)/rlgrade demo --out demo

test: lint
	$(BIN)/rlgrade verify
	$(BIN)/pytest -q -n auto

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The long proofs. docs/fairness.md and docs/sandbox.md have their figures.
seeds: install
	$(BIN)/rlgrade verify --seeds 200

blind: install
	$(BIN)/python -m proofs.blind -v

mutation: install
	$(BIN)/pip install -q -c constraints.txt -e '.[proofs]'
	$(BIN)/python -m proofs.mutation

guards: .venv/dev-installed
	$(BIN)/python -m proofs.guards

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev,deep,cluster]'
	touch $@
