# Installs system packages, the virtual environment and the pinned conda-forge tools.

VERILATOR_HOME := $(TOOLS)/verilator-5.052
YOSYS_HOME := $(TOOLS)/yosys-0.69
LINTERS_HOME := $(TOOLS)/linters-22
VERILATOR_READY := $(VERILATOR_HOME)/.ready
YOSYS_READY := $(YOSYS_HOME)/.ready
LINTERS_READY := $(LINTERS_HOME)/.ready

$(VENV)/.ready: $(wildcard scripts/deps/*)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	@$(PYTHON) scripts/install_system.py $(filter %.apt,$^)
	@test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing with pip into .venv:" $$(grep -hv '^#' $(filter %.pip,$^))
	@$(VENV)/bin/pip install -q --disable-pip-version-check $(addprefix -r ,$(filter %.pip,$^))
	@$(VENV)/bin/pip install -q --disable-pip-version-check --no-build-isolation --no-deps -e . \
	  --config-settings wheel.cmake=false --config-settings editable.mode=inplace
	@touch $@

# $(call conda_tools,SPECS,PROGRAMS) installs SPECS beside the target and links PROGRAMS on PATH.
define conda_tools
	@$(VENV)/bin/python scripts/install_conda.py $(@D) $(1)
	@mkdir -p $(TOOLS)/bin
	@for program in $(2); do ln -sf $(@D)/bin/$$program $(TOOLS)/bin/; done
	@touch $@
endef

$(VERILATOR_READY): | $(VENV)/.ready
	$(call conda_tools,verilator=5.052,verilator verilator_coverage)

$(YOSYS_READY): | $(VENV)/.ready
	$(call conda_tools,yosys=0.69,yosys)

$(LINTERS_READY): | $(VENV)/.ready
	$(call conda_tools,clang-tools=22.1 clang-22,clang-format clang-tidy)

test-python: $(if $(filter 1,$(RTL)),$(YOSYS_READY))
