PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest -q --numprocesses 2 --dist loadfile

.PHONY: run demo test test-slow lint plugin benchmark

run: .venv/has-service
	$(BIN)/alsobought serve

demo: .venv/has-service
	$(BIN)/alsobought serve --demo

test: .venv/has-test
	$(PYTEST) -m 'not slow'

# The remaining tests, and then the kernels' tests again with every array index checked.
test-slow: .venv/has-test
	$(PYTEST) -m slow
	NUMBA_BOUNDSCHECK=1 NUMBA_OPT=0 $(PYTEST) --disable-warnings tests/engine tests/model

lint: .venv/has-test .venv/has-lint .venv/has-peers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	phpcs -q --standard=clients/phpcs.xml
	phpmd clients text clients/phpmd.xml

plugin:
	$(PYTHON) clients/build.py

benchmark: .venv/has-test .venv/has-peers
	$(BIN)/python -m benchmarks.compare $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-service: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

# implicit is compiled from source on Python 3.15, and the benchmarks use no GPU.
.venv/has-peers: export IMPLICIT_DISABLE_CUDA = 1

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
