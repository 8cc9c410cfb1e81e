PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check

run: .venv/.installed
	$(BIN)/tsad $(ARGS)

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(ARGS)

check: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.python3.15:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("tsad needs Python 3.15 or later, and $(PYTHON) is %d.%d. Install it, or name it: make PYTHON=python3.15" % sys.version_info[:2])'
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/.installed: requirements.txt pyproject.toml .venv/.python3.15
	$(BIN)/pip install --only-binary :all: -r requirements.txt -e .
	touch $@

.venv/.installed-dev: requirements-dev.txt .venv/.installed
	$(BIN)/pip install --only-binary :all: -r requirements-dev.txt
	touch $@
