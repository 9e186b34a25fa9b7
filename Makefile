PYTHON ?= python3
CORES ?= all
ARGS ?=
STUDY ?= paper
BIN := .venv/bin
READY := .venv/.installed

.PHONY: quick paper benchmark pathology publish test lint bench docs site unlock install extras lock

# The quick study. ARGS go to Snakemake: make ARGS="comparison --config skip=web1"
quick: $(READY)
	@$(BIN)/python -m tools.run_quietly --cores $(CORES) $(ARGS)

paper benchmark pathology: $(READY)
	@$(BIN)/python -m tools.run_quietly --cores $(CORES) $(ARGS) --configfile config/$@.yaml

# Finish a study, and put its export under data/: make publish STUDY=benchmark
publish: $(READY)
	@$(BIN)/python -m tools.run_quietly export_published --cores $(CORES) $(ARGS) \
		--configfile config/$(STUDY).yaml
	@$(BIN)/python -m tools.publish $(STUDY)

# Under PYTHONDONTWRITEBYTECODE, each of hundreds of processes would compile what it imports.
# The tests take a process on each core, beside which BLAS's threads only wait for each other.
test: $(READY)
	PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 \
		--dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

# Rewrite the docs' generated blocks and figures, from the code and the published studies.
# The graph needs Graphviz.
docs: $(READY)
	$(BIN)/python -m tools.refresh_docs
	$(BIN)/snakemake report --rulegraph --configfile docs/figures/rules.yaml \
		| dot -Tpng -Gdpi=90 -o docs/figures/rules.png

# Build the manual as site/index.html. Any warning, such as a broken link, fails the build.
site: .venv/.docs-installed
	rm -rf site
	$(BIN)/python -m sphinx --quiet --fail-on-warning --conf-dir docs --doctree-dir site/.doctrees . site

# After a run was killed.
unlock: $(READY)
	$(BIN)/snakemake --unlock $(ARGS)

install: $(READY)

# The extras in extras.txt. The lock leaves them out: PyTorch's build depends on the machine.
extras: $(READY)
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --requirement extras.txt

# Pin the dependencies again, with uv. The second lock has only what the site adds.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
	uv pip compile pyproject.toml --extra docs --constraint requirements.lock --universal \
		--python-version 3.11 --no-header --no-annotate --quiet \
		| grep -vxFf requirements.lock >docs/requirements.lock

.venv/.docs-installed: $(READY) docs/requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --requirement docs/requirements.lock
	touch $@

$(READY): pyproject.toml requirements.lock
	@$(PYTHON) tools/check_platform.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@
