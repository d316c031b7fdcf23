# Each target makes the environment it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint docs cpu-driver conda-driver clean

demo: .venv/driver
	$(BIN)/python examples/demo.py

test: .venv/driver .venv/test
	$(BIN)/python -m pytest --numprocesses=auto --dist=worksteal $(if $(CI),,-m 'not slow and not thorough') $(ARGS)

lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/python tests/support/layers.py
	$(BIN)/python tests/support/tidy_c.py

docs: .venv/docs
	$(BIN)/mkdocs build --strict

# PoCL from a wheel, beside whatever drivers the system has.
cpu-driver: .venv/base
	$(PIP) --editable '.[cpu]'

# In its place, for a processor that it does not know. pyopencl looks for drivers in its own folder.
conda-driver: .venv/base
	@command -v micromamba >/dev/null || { echo 'This needs a newer PoCL than the wheel has.' \
		'Install micromamba, or run: sudo apt-get install pocl-opencl-icd'; exit 1; }
	micromamba create --yes --quiet --prefix '$(CURDIR)/.venv/pocl' --channel conda-forge pocl-cpu=6.0
	$(BIN)/python -m pip uninstall --yes --quiet pocl-binary-distribution
	cp .venv/pocl/etc/OpenCL/vendors/pocl.icd .venv/lib/python*/site-packages/pyopencl/.libs

clean:
	rm -rf .venv build dist site *.egg-info

.venv/base: pyproject.toml cltrans/hosts/cmake/cltransConfig.cmake
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("cltrans needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	@# An editable install leaves this out.
	@mkdir -p .venv/share/cmake/cltrans && cp $(lastword $^) .venv/share/cmake/cltrans
	@touch $@

.venv/test .venv/lint .venv/docs: .venv/base
	$(PIP) --editable '.[$(@F)]'
	@touch $@

# Never up to date, since drivers come and go. A system driver is preferred where there is one.
.PHONY: .venv/driver
.venv/driver: .venv/base
	@$(BIN)/python -c 'import pyopencl as cl; assert any(p.get_devices() for p in cl.get_platforms())' \
		2>/dev/null || $(MAKE) --no-print-directory cpu-driver
	@$(BIN)/python tests/support/usable_driver.py || $(MAKE) --no-print-directory conda-driver
