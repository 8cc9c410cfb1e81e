PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check

run: .venv/.installed
	$(BIN)/tsad $(ARGS)

test: .venv/.installed-dev
	$(BIN)/pytest $(ARGS)

check: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/.installed-dev: requirements-dev.txt .venv/.installed
	$(BIN)/pip install -r requirements-dev.txt
	touch $@
