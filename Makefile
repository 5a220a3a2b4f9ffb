# The first of these that fits is used.
PYTHON ?= python3 python3.13 python3.12 python3.11 python3.14
# The CPU and GPU builds of ONNX Runtime cannot share an environment.
WITH_GPU := $(filter-out 0,$(GPU))
VENV := $(if $(WITH_GPU),.venv-gpu,.venv)
PIP := $(VENV)/bin/pip --disable-pip-version-check --quiet
TECAST := $(if $(WITH_GPU),TECAST_DEVICE=$${TECAST_DEVICE:-cuda}) exec $(VENV)/bin/tecast
ON_PORT := $(if $(PORT),--port "$(PORT)")
TORCH := $(shell grep -o 'torch==[0-9.]*' pyproject.toml)
# An install records the version, which stands in the package.
PROJECT := pyproject.toml model/tecast/__init__.py
PYTEST := $(VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: run demo test test-all lint bench dashboards

run: $(VENV)/.serve
	$(TECAST) serve $(if $(ARCHIVE),--archive "$(ARCHIVE)") $(if $(INDICES),--indices "$(INDICES)") \
		$(if $(REALTIME),--realtime "$(REALTIME)") $(ON_PORT)

demo: $(VENV)/.serve
	$(TECAST) demo $(ON_PORT)

test: $(VENV)/.test
	$(PYTEST) -m "not slow" $(ARGS)

test-all: $(VENV)/.tools
	$(PYTEST) $(ARGS)

lint: $(VENV)/.test node_modules/.package-lock.json
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports
	npm run --silent lint

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund --silent

# The peers get an environment of their own: xarray and pandas would load what they bring along.
bench: $(VENV)/.serve
	$(MAKE) VENV=.venv-bench .venv-bench/.bench
	PLAIN_INSTALL=$(VENV) .venv-bench/bin/python -m benchmarks $(ARGS)

dashboards: $(VENV)/.test
	$(VENV)/bin/python docker/grafana/build_dashboards.py

# ONNX Runtime has wheels for these versions. Debian's Python lacks ensurepip without python3-venv.
fits = $(shell $(1) -c 'import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' \
	>/dev/null 2>&1 && echo $(1))
FOUND = $(or $(firstword $(foreach name,$(PYTHON),$(call fits,$(name)))), \
	$(error tecast needs Python 3.11 to 3.14 with its venv module: install one, or name it as PYTHON=))

# An environment is made anew if its Python does not fit, or if its first install failed.
ifeq ($(if $(wildcard $(VENV)/.unfinished),,$(call fits,$(VENV)/bin/python)),)
ANEW := --clear
.PHONY: $(VENV)/bin/pip $(addprefix $(VENV)/.,serve test tools bench torch)
endif

$(VENV)/bin/pip:
	$(FOUND) -m venv $(ANEW) $(VENV)
	@touch $(if $(ANEW),$(VENV)/.unfinished) $@

define install
	@echo "Installing $(1) into $(VENV)"
	$(PIP) install --prefer-binary --editable "$(1)"
	$(if $(WITH_GPU),$(VENV)/bin/python docker/use_gpu_runtime.py)
	@rm -f $(VENV)/.unfinished && touch $@
endef

$(VENV)/.serve: $(PROJECT) | $(VENV)/bin/pip
	$(call install,.)

$(VENV)/.test: $(PROJECT) | $(VENV)/.torch
	$(call install,.[test])

$(VENV)/.tools: $(VENV)/.test
	$(call install,.[tools])

$(VENV)/.bench: $(PROJECT) | $(VENV)/.torch
	$(call install,.[bench])

# PyPI's torch brings gigabytes of CUDA. Without a GPU, take a wheel at hand, or else the CPU build.
$(VENV)/.torch: pyproject.toml | $(VENV)/bin/pip
	$(if $(WITH_GPU),,$(PIP) install --no-deps --no-index $(TORCH) 2>/dev/null \
		|| $(PIP) install --no-deps --index-url https://download.pytorch.org/whl/cpu $(TORCH))
	@touch $@
