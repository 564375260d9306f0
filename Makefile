PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install -q -c constraints.txt

.PHONY: demo test lint install long seeds blind mutation public marks guards faults bench pong

demo: install
	$(BIN)/rlgrade demo --out demo

test: lint
	$(BIN)/rlgrade verify
	$(BIN)/pytest -q -n auto --dist worksteal

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The tests that are too slow for CI. Most run a notebook's experiments, and assert what its plots show.
long: .venv/dev-installed
	$(BIN)/pytest -q -n auto -m long

# The long proofs. docs/fairness.md and docs/sandbox.md have their figures.
seeds: .venv/dev-installed
	$(BIN)/rlgrade verify --seeds 200

blind: .venv/dev-installed
	$(BIN)/python -m proofs.blind -v

public marks guards faults: .venv/dev-installed
	$(BIN)/python -m proofs.$@

mutation: .venv/dev-installed
	$(PIP) -e '.[proofs]'
	$(BIN)/python -m proofs.mutation

# The benchmarks. docs/speed.md and docs/atari.md have their figures.
bench: .venv/dev-installed .venv/peers/installed
	$(BIN)/python -m benchmarks.peers .venv/peers
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.review

pong: install
	$(PIP) -e '.[deep]' stable-baselines3 opencv-python-headless
	$(BIN)/python -m benchmarks.pong

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) -e .
	touch $@

# pip would compile on one core, and the libraries' own tests too. A few files are for a newer Python, and fail.
.venv/dev-installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --no-compile -e '.[dev,deep,cluster]'
	$(BIN)/python -W ignore -m compileall -qq -j0 -x '/tests/' .venv/lib || true
	touch .venv/installed $@

# rfc3987-syntax is optional, and would cost each of the peers' processes over a second.
.venv/peers/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv/peers
	.venv/peers/bin/pip install -q -c constraints.txt -e '.[deep]' nbgrader otter-grader
	.venv/peers/bin/pip uninstall -q -y rfc3987-syntax
	touch $@
