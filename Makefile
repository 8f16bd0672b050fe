# `make run` and `make test` set up all that they need. `make help` lists every target.

PYTHON ?= python3
JOBS ?= $(shell nproc)
TOOLS ?= $(CURDIR)/.tools
# RTL=0 builds without Verilator: everything but the twins and the rtl backend.
RTL ?= 1
VENV := $(CURDIR)/.venv
BUILD := build/cmake

# The conda-forge folders bring their own g++ and Python, so only single tools are linked into
# $(TOOLS)/bin.
export PATH := $(VENV)/bin:$(TOOLS)/bin:$(PATH)

.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
.PHONY: build configure test test-cpp test-python clean help

include $(sort $(wildcard mk/*.mk))

$(BUILD)/configured-rtl$(RTL): $(VENV)/.ready $(if $(filter 1,$(RTL)),$(VERILATOR_READY))
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DOMNIFLASH_DEVELOP=ON \
	  -DOMNIFLASH_RTL=$(RTL) -DPython_EXECUTABLE=$(VENV)/bin/python \
	  -DVERILATOR_ROOT=$(VERILATOR_HOME)/share/verilator
	@rm -f $(BUILD)/configured-*; touch $@

configure: $(BUILD)/configured-rtl$(RTL)

build: configure ## Build the library and the command .venv/bin/omniflash
	@cmake --build $(BUILD) -j $(JOBS)

test: test-cpp test-python ## Run the C++ tests, pytest and the cocotb benches

test-cpp: configure
	cmake --build $(BUILD) -j $(JOBS) --target all tests
	ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure

test-python: build
	pytest -n $(JOBS) --dist loadfile $(if $(filter 1,$(RTL)),,--ignore tests/rtl)

clean: ## Remove what was built; keep .venv and the tools
	rm -rf build host/python/omniflash/_*.so host/python/omniflash/_*.pyi

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 16
