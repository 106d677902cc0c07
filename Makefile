PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo quick test test-arrow lint docs docs-serve wheel-check lowest pins

demo: $(INSTALLED)
	$(BIN)/errbound fit --example loans

# The tests already fill the cores, so each library keeps to one thread. Those of one database share a worker.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

quick: $(INSTALLED)
	$(PYTEST) -m "not slow"

test: $(INSTALLED)
	$(PYTEST)

# PyArrow changes how pandas holds text, so only the tests that need it can see it.
test-arrow: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target .venv/arrow pyarrow==27.0.0
	PYTHONPATH=.venv/arrow $(PYTEST) tests/tables/test_any_type.py tests/tables/test_true_causes.py

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# mkdocs.yml is strict, so a broken link or anchor fails the build.
docs: $(INSTALLED)
	$(BIN)/mkdocs build

docs-serve: $(INSTALLED)
	$(BIN)/mkdocs serve

wheel-check:
	PYTHON=$(PYTHON) .ci/check-wheel

# Needs uv. Runs the tests with each dependency at the lowest version that is declared.
lowest:
	uv venv --quiet --clear --python $(PYTHON) .venv-lowest
	uv pip install --quiet --python .venv-lowest --resolution lowest-direct -e '.[dask]'
	uv pip install --quiet --python .venv-lowest 'click<8.2' duckdb hypothesis mpmath openpyxl 'pandas<3' 'psycopg[binary]' pytest pytest-xdist
	uv pip install --quiet --python .venv-lowest pymysql 'pyspark>=4' sqlglot
	.venv-lowest/bin/pytest -q -n auto --maxprocesses 4 --dist loadgroup

# Needs uv. The flags keep hosts and local paths out of the file.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		pyproject.toml -o requirements-dev.txt

$(INSTALLED): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt -e .
	touch $@
