# The shell's lint and coverage, and what `make synth` needs for it.

.PHONY: lint-shell coverage

SHELL_REGISTERS := build/registers/omniflash_regs_pkg.sv build/registers/omniflash_regs.sv

$(SHELL_REGISTERS) &: driver/abi/registers.rdl scripts/generate_registers.py | $(VENV)/.ready
	@python scripts/generate_registers.py $< build/registers

synth: $(SHELL_REGISTERS)

lint-rtl: lint-shell

# Both tops, with every kernel in its socket.
lint-shell: $(SHELL_REGISTERS) $(VERILATOR_READY)
	@set -e; for flash in 1 0; do \
	  $(LINT_RTL) --top-module omniflash_top -GHasFlash=1\'b$$flash +incdir+rtl/top \
	    rtl/top/waivers.vlt $(SHELL_REGISTERS) \
	    $$(grep -hv '^//' rtl/top/files.f rtl/kernels/*/files.f | awk '!seen[$$0]++') \
	    rtl/shell/kernel_socket.sv; \
	done

coverage: build ## Run the cocotb benches and show the share of RTL lines they reach
	@rm -rf build/coverage
	OMNIFLASH_COVERAGE=build/coverage pytest -q -n $(JOBS) --dist loadfile \
	  $$(grep -l '^import cocotb' tests/rtl/*/test_*.py)
	@python scripts/rtl_coverage.py build/coverage
