PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode

# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: example test test-frameworks docs lint test-oldest benchmarks

# The example's three levels, their coverage and its scores, replayed offline.
example: .venv/.product
	$(BIN)/harness run scenarios --min-coverage 1
	$(BIN)/harness score scenarios/selection/suite.yaml --cassettes cassettes/selection
	$(BIN)/harness score scenarios/tasks/tasks.yaml --cassettes cassettes/tasks --out reports/tasks

test: .venv/.test
	$(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal

# Each framework, or those in ONLY, in an environment of its own. It writes the table in docs/guides/frameworks.md.
test-frameworks: .venv/.product
	$(BIN)/python -m tests.frameworks.table $(ONLY)

# The API and command references, from the docstrings. A test fails when they are out of date.
docs: .venv/.test
	$(BIN)/python -m tests.promises.reference

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests, or those in TESTS, at the lowest versions that pyproject.toml allows.
# The agents in examples/frameworks are written for the newest releases, so their suite is left out.
test-oldest: $(BIN)/uv
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-oldest
	$(INSTALL) --python .venv-oldest --resolution lowest-direct -e ".[mcp]" --group test
	.venv-oldest/bin/pytest -n auto --maxprocesses 8 --dist worksteal -m "not framework" $(TESTS)

benchmarks: .venv/.test
	$(BIN)/python -m benchmarks

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/.product: pyproject.toml | $(BIN)/uv
	$(INSTALL) --python .venv -e ".[mcp]"
	touch $@

.venv/.test: pyproject.toml | $(BIN)/uv
	$(INSTALL) --python .venv -e ".[mcp]" --group test --group frameworks --group lint
	touch $@
