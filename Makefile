PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run demo test lint plugin benchmark

run: .venv/has-service .venv/kernels
	$(BIN)/alsobought serve

demo: .venv/has-service .venv/kernels
	$(BIN)/alsobought serve --demo

test: .venv/has-test .venv/kernels
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: .venv/has-test .venv/has-lint .venv/has-peers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

plugin:
	$(PYTHON) clients/woocommerce/build.py

benchmark: .venv/has-test .venv/has-peers .venv/kernels
	$(BIN)/python -m benchmarks.compare $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

# Numba notices a change to a kernel's own file, but not to one that the kernel calls.
.venv/kernels: $(wildcard app/engine/*.py app/model/*.py app/training/*.py) | $(BIN)/python
	find app -name '*.nb[ic]' -delete
	touch $@

.venv/has-service: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
