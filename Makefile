PYTHON ?= python3
CORES ?= all
# CatBoost has no wheel for a later Python.
NEWEST_PYTHON ?= 3.14
# A worker more than CI has cores, since the tests of schedulers mostly wait.
PARALLEL := -n 3 --dist loadfile --no-loadscope-reorder
BIN := .venv/bin
UV_INSTALL = $(BIN)/uv pip install -q --system-certs --compile-bytecode --python .venv/$@/bin/python
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test oldest newest lowest quick settings tables lint manual benchmark install

run: install
	$(BIN)/snakemake --cores $(CORES)

test: install
	$(BIN)/pytest $(PARALLEL)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check workflow
	$(BIN)/snakemake --lint

settings: install
	$(BIN)/python tools/write_settings.py

tables: install
	$(BIN)/python tools/write_tables.py

oldest: install
	$(BIN)/pip install -q --upgrade --no-deps --target .venv/oldest -r envs/oldest-snakemake.txt
	PYTHONPATH=$(CURDIR)/.venv/oldest $(BIN)/pytest $(PARALLEL) $(OLDEST)

newest: install
	rm -rf .venv/newest
	micromamba create -q -y -p $(CURDIR)/.venv/newest --override-channels -c conda-forge python=$(NEWEST_PYTHON)
	$(call check_installed,highest)

lowest: install
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv/lowest
	$(call check_installed,lowest-direct)

# Installs Quintet without pins into the target's own environment, and runs its commands there.
define check_installed
$(UV_INSTALL) --resolution $(1) --requirements pyproject.toml .
$(UV_INSTALL) pytest pytest-timeout
.venv/$@/bin/python -m pytest --noconftest tests/installed.py
endef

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
