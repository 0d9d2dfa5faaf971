PYTHON ?= python3
BIN = .venv/bin
# A test that hangs ends with its stack, and does not hold up the run.
TESTS = tests -n auto --dist worksteal -o faulthandler_timeout=600 -o faulthandler_exit_on_timeout=true

# Without bytecode, every process that a test starts compiles the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: evals test test-slow lint

evals: .venv/ready
	$(BIN)/pytest evals -n 8

test: .venv/ready-dev
	$(BIN)/pytest $(TESTS) -m "not slow"

test-slow: .venv/ready-dev
	$(BIN)/pytest $(TESTS) -m slow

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
