PYTHON ?= python3
BIN = .venv/bin

# Without bytecode, every process that a test starts compiles the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: evals test test-slow lint

evals: .venv/ready
	$(BIN)/pytest evals -n 8

test: .venv/ready-dev
	$(BIN)/pytest tests -m "not slow" -n auto --dist worksteal

test-slow: .venv/ready-dev
	$(BIN)/pytest tests -m slow -n auto --dist worksteal

lint: .venv/ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/ready-dev: .venv/ready
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
