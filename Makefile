PYTHON ?= $(if $(shell command -v python3.15),python3.15,python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := $(BIN)/pytest -q --numprocesses 2 --dist loadfile
IS_RECENT := -c 'import sys; sys.exit(sys.version_info < (3, 15))'

.PHONY: run demo test test-slow lint plugin benchmark recent-venv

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
	@$(PYTHON) $(IS_RECENT) || { echo 'alsobought needs Python 3.15 or newer. See "Getting Python 3.15" in docs/operations/deployment.md.' >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv

recent-venv: | $(BIN)/python
	@$(BIN)/python $(IS_RECENT) || { echo '.venv has a Python older than 3.15. Run `rm -r .venv` and try again. Your data is not in it.' >&2; exit 1; }

.venv/has-service: pyproject.toml constraints.txt | recent-venv
	$(INSTALL) .
	touch $@

# implicit is compiled from source on Python 3.15, and the benchmarks use no GPU.
.venv/has-peers: export IMPLICIT_DISABLE_CUDA = 1

.venv/has-%: pyproject.toml constraints.txt | recent-venv
	$(INSTALL) '.[$*]'
	touch $@
