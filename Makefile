# Each target sets up .venv by itself, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP := $(BIN)/pip --disable-pip-version-check
READY := .venv/.ready
DEV := .venv/.dev
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pyg-deepwalk
GENSIM := $(CACHE)/peers/gensim/bin/python

.PHONY: setup demo facebook test test-lowest test-newest test-arm test-windows lint docs \
	torch-cluster gensim benchmark gpu gpu-offline

setup: $(DEV)

$(READY): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) install --quiet --constraint constraints.txt --editable .
	touch $@

$(DEV): $(READY)
	$(PIP) install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(READY)
	$(BIN)/pyg-deepwalk fit --config lightning_configs/demo.yaml

facebook: $(READY)
	$(BIN)/pyg-deepwalk fit --config lightning_configs/facebook.yaml

# One worker for each core, with one thread each. Tests of thread counts ask for more, and those must
# sleep while they wait, because no core is free. Bytecode spares each child process a compilation.
TEST_ENV := OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive PYTHONDONTWRITEBYTECODE= \
	GENSIM_PYTHON="$(wildcard $(GENSIM))"
WORKERS := --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
test: $(DEV)
	$(TEST_ENV) $(BIN)/pytest $(WORKERS)

# The same with the oldest and the newest allowed versions, which are installed into $(CACHE).
test-lowest test-newest: test-%:
	$(TEST_ENV) .ci/versions $* "$(CACHE)/$*" $(WORKERS) $(TESTS)

# These emulate another platform on x86-64 Linux, and install into $(CACHE) and not .venv.
# TESTS replaces the default selection, and may hold any of pytest's arguments.
arm-tests := skipgram backends/cpu io test_formats.py walks cli/test_embed.py cli/test_update.py \
	lightning/test_checkpoints.py nn links core
windows-tests := skipgram backends/cpu io test_formats.py walks cli lightning nn core readers \
	embedder/updates embedder/test_large.py
test-arm test-windows: test-%:
	OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive .ci/emulate $* "$(CACHE)/$*" \
		-m pytest -p no:cacheprovider $(or $(TESTS),$(addprefix tests/,$($*-tests)))

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: $(DEV)
	$(BIN)/sphinx-build --quiet --fail-on-warning --keep-going docs build/docs

# torch-cluster ships as source and compiles for about ten minutes on two cores. Its wheel fits
# one Python and one torch, and is kept outside the checkout.
torch-cluster: $(READY)
	@set -e; \
	wheels="$(CACHE)/$$($(BIN)/python -c 'import sysconfig, torch; print(sysconfig.get_config_var("SOABI"), torch.__version__, sep="-")')"; \
	if ! ls "$$wheels"/torch_cluster-*.whl > /dev/null 2>&1; then \
		$(PIP) install --quiet --constraint constraints.txt setuptools wheel; \
		$(PIP) wheel --constraint constraints.txt --no-build-isolation --no-deps --no-cache-dir \
			--wheel-dir "$$wheels" torch-cluster; \
	fi; \
	$(PIP) install --quiet --no-deps "$$wheels"/torch_cluster-*.whl

# One test exchanges files with gensim, which needs an older Python and so has its own environment.
gensim: $(READY)
	PYTHONPATH=benchmarks $(BIN)/python -c 'import contest; contest.python_of("gensim")'

benchmark: $(READY)
	$(BIN)/python benchmarks/race.py

gpu: $(DEV)
	$(BIN)/python -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "torch finds no GPU.")'
	$(BIN)/pytest tests/cuda
	$(BIN)/python benchmarks/gpu.py

# Collects what `benchmarks/offline.py run` needs on a GPU machine that has no network.
gpu-offline: $(READY)
	$(BIN)/python benchmarks/offline.py prepare
