PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test oldest quick settings lint manual benchmark install

run: install
	$(BIN)/snakemake --cores $(CORES)

test: install
	$(BIN)/pytest -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check workflow
	$(BIN)/snakemake --lint

settings: install
	$(BIN)/python tools/write_settings.py

oldest: install
	$(BIN)/pip install -q --upgrade --no-deps --target .venv/oldest -r envs/oldest-snakemake.txt
	PYTHONPATH=$(CURDIR)/.venv/oldest $(BIN)/pytest -n 2 --dist loadfile $(OLDEST)

quick: install
	$(BIN)/pytest -n 2 --ignore tests/workflow

benchmark: install
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/measures.py

manual: install
	$(BIN)/mkdocs build --strict

install: .venv/installed

.venv/installed: pyproject.toml envs/constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint envs/constraints.txt --editable ".[dev]"
	touch $@
