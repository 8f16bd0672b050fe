# Lints each kernel from its own file list, and the common cells one by one.

.PHONY: lint-rtl

KERNEL_LISTS = $(wildcard rtl/kernels/*/files.f examples/*/files.f)
LINT_RTL = verilator --lint-only -Wall --quiet

lint: $(if $(filter 1,$(RTL)),lint-rtl)

lint-rtl: $(VERILATOR_READY)
	@set -e; for list in $(KERNEL_LISTS); do echo "$(LINT_RTL) -f $$list"; $(LINT_RTL) -f $$list; done
	@set -e; for cell in rtl/common/*.sv; do $(LINT_RTL) -y rtl/common $$cell; done
