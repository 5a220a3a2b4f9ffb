PYTHON ?= python3
# The CPU and GPU builds of ONNX Runtime cannot share an environment.
WITH_GPU := $(filter-out 0,$(GPU))
VENV := $(if $(WITH_GPU),.venv-gpu,.venv)
PIP := $(VENV)/bin/pip --disable-pip-version-check --quiet
TECAST := $(if $(WITH_GPU),TECAST_DEVICE=$${TECAST_DEVICE:-cuda}) exec $(VENV)/bin/tecast
ON_PORT := $(if $(PORT),--port "$(PORT)")
TORCH := $(shell grep -o 'torch==[0-9.]*' pyproject.toml)

.PHONY: run demo test lint bench dashboards

run: $(VENV)/.serve
	$(TECAST) serve $(if $(ARCHIVE),--archive "$(ARCHIVE)") $(if $(INDICES),--indices "$(INDICES)") $(ON_PORT)

demo: $(VENV)/.serve
	$(TECAST) demo $(ON_PORT)

test: $(VENV)/.test
	$(VENV)/bin/pytest $(ARGS)

lint: $(VENV)/.test
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# The peers get an environment of their own: xarray and pandas would load what they bring along.
bench: $(VENV)/.serve
	$(MAKE) VENV=.venv-bench .venv-bench/.bench
	PLAIN_INSTALL=$(VENV) .venv-bench/bin/python -m benchmarks $(ARGS)

dashboards: $(VENV)/.test
	$(VENV)/bin/python docker/grafana/build_dashboards.py

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

define install
	@echo "Installing $(1) into $(VENV)"
	$(PIP) install --editable "$(1)"
	$(if $(WITH_GPU),$(VENV)/bin/python docker/use_gpu_runtime.py)
	@touch $@
endef

$(VENV)/.serve: pyproject.toml | $(VENV)/bin/pip
	$(call install,.)

$(VENV)/.test: pyproject.toml | $(VENV)/.torch
	$(call install,.[test])

$(VENV)/.bench: pyproject.toml | $(VENV)/.torch
	$(call install,.[bench])

# PyPI's torch brings gigabytes of CUDA. Without a GPU, take a wheel at hand, or else the CPU build.
$(VENV)/.torch: pyproject.toml | $(VENV)/bin/pip
	$(if $(WITH_GPU),,$(PIP) install --no-deps --no-index $(TORCH) 2>/dev/null \
		|| $(PIP) install --no-deps --index-url https://download.pytorch.org/whl/cpu $(TORCH))
	@touch $@
