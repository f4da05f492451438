PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTRAS := dask,mlflow,postgres,s3

# Without bytecode, the libraries take three times as long to import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint bench lowest

run: $(VENV)/installed
	$(BIN)/tenfold run

test: $(VENV)/installed
	$(BIN)/pytest -n auto --dist worksteal

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/installed
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt -e '.[bench]'
	$(BIN)/python benchmarks/run.py $(ONLY)

lowest: $(VENV)/installed
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct -e '.[$(EXTRAS)]'
	$(BIN)/uv pip install --quiet --python .venv-lowest --compile-bytecode -e '.[dev,$(EXTRAS)]' pip
	.venv-lowest/bin/pytest -n auto --dist worksteal

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		-c constraints.txt -e '.[dev,$(EXTRAS)]'
	$(BIN)/python scripts/compile_kernels.py
	touch $@
