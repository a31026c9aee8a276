PYTHON ?= python3
# `make run EXTRAS=` leaves out torch and transformers.
EXTRAS ?= neural

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Three, even on two cores: many tests wait for a server.
TOGETHER := -n 3 --dist worksteal
PACKAGING := pyproject.toml constraints.txt $(wildcard policyhub/locale/*/LC_MESSAGES/*.po)

# Tests and benchmarks start hundreds of processes, and each would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-installs test-postgresql lint bench bench-peers messages

run: .venv/installed-$(EXTRAS)
	$(BIN)/policyhub serve $(ARGS)

test: .venv/dev-$(EXTRAS)
	$(BIN)/pytest $(TOGETHER) $(ARGS)

test-installs: .venv/dev-$(EXTRAS)
	$(BIN)/pytest -m installs $(ARGS)

# On a server that is thrown away. It needs Debian's postgresql package. Autovacuum sees no test's
# uncommitted rows, and would tell the planner that full tables are empty.
test-postgresql: .venv/dev-$(EXTRAS)
	LC_ALL=C.UTF-8 DATABASE_URL=postgres:///postgres pg_virtualenv -t -o autovacuum=off \
		$(BIN)/pytest $(TOGETHER) -m database $(ARGS)

lint: .venv/dev-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	POLICYHUB_HOME=.mypy_cache/home $(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev-$(EXTRAS)
	$(BIN)/python -m benchmarks.speed $(ARGS)
	$(BIN)/python -m benchmarks.splitting
	$(BIN)/python -m benchmarks.documents
	$(BIN)/python -m benchmarks.agreement
	$(BIN)/python -m benchmarks.team
	$(BIN)/python -m benchmarks.load
	$(BIN)/python -m benchmarks.learning
	$(BIN)/python -m benchmarks.retraining
	$(BIN)/python -m benchmarks.retraining --million
	$(BIN)/python -m benchmarks.recipes
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.reports --million

# Installs Label Studio, doccano and Potato into .peers, which takes 2 GB.
bench-peers: .venv/dev-$(EXTRAS)
	$(BIN)/python -m benchmarks.peers --million $(ARGS)

# Collects the interface's strings for translation. It needs GNU gettext.
messages: .venv/dev-$(EXTRAS)
	$(BIN)/python manage.py makemessages --locale zh_Hans --no-location --no-obsolete --no-wrap \
		--ignore tests --ignore benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed-$(EXTRAS): $(PACKAGING) | $(BIN)/python
	@echo "Installing PolicyHub. The first time, this takes a few minutes."
	$(INSTALL) ".$(if $(EXTRAS),[$(EXTRAS)])"
	@touch $@

.venv/dev-$(EXTRAS): .venv/installed-$(EXTRAS)
	$(INSTALL) ".[dev]"
	@touch $@
