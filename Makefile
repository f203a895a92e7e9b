# Each target sets up what it needs in .venv.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --editable

.PHONY: demo test thorough lint installs pictures docs benchmarks

demo: $(VENV)/.core
	$(BIN)/skelaug demo

# A test that hangs prints every stack and fails. Those of `thorough` and `installs` may rightly take longer.
test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 --dist worksteal -o faulthandler_timeout=600 -o faulthandler_exit_on_timeout=true

thorough: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 -m thorough

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

installs: $(VENV)/.dev
	$(BIN)/pytest tests/test_installs.py -m ""

pictures: $(VENV)/.core
	$(BIN)/python docs/gallery.py
	$(BIN)/python docs/pictures.py

docs: $(VENV)/.dev
	$(BIN)/python docs/api.py

benchmarks: $(VENV)/.dev
	$(INSTALL) ".[bench]"
	$(BIN)/python benchmarks

# uv unpacks torch several times faster than pip does.
$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv

$(VENV)/.core: pyproject.toml | $(BIN)/uv
	$(INSTALL) .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) ".[dev,torch,open3d,dask]"
	touch $@
