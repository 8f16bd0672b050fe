# `make run`, or `make run TRACE=file ARGS='--time-unit us --repeat 4'`.

.PHONY: run

# One pass of the shipped trace writes about as much as the buffer holds, so it is repeated.
SHIPPED_TRACE := examples/traces/ext4-rocksdb.csv.xz
SHIPPED_TRACE_ARGS := --repeat 20 --speed 2
# With no TRACE, a TLC drive is then set beside real ones if this much memory is free.
TLC_MEMORY_KIB := 6000000

# The name goes through the environment, so that blanks, quotes and dollars in it stay as they are.
unexport TRACE
run: export OMNIFLASH_TRACE := $(or $(value TRACE),$(SHIPPED_TRACE))
run: build ## Replay a trace, run the kernels and write build/report.html; takes TRACE= and ARGS=
	@omniflash tour --report build/report.html $(if $(value TRACE),,$(SHIPPED_TRACE_ARGS)) $(ARGS) \
	  -- "$$OMNIFLASH_TRACE"
	@if [ -n "$(if $(value TRACE),own)" ]; then :; \
	elif awk '/^MemAvailable/ { exit $$2 < $(TLC_MEMORY_KIB) }' /proc/meminfo; then \
	  omniflash bench tlc --rates 10000 30000 --seconds 3; \
	else echo 'Left out `omniflash bench tlc`, whose 2 TB drive needs 5 GiB of memory.' >&2; fi
