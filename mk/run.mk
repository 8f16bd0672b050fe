# `make run`, or `make run TRACE=file ARGS='--time-unit us --repeat 4'`.

.PHONY: run

# The name goes through the environment, so that blanks, quotes and dollars in it stay as they are.
unexport TRACE
run: export OMNIFLASH_TRACE := $(or $(value TRACE),synthetic)
run: build ## Replay a workload, run the kernels and write build/report.html; takes TRACE= and ARGS=
	@omniflash tour --report build/report.html $(ARGS) -- "$$OMNIFLASH_TRACE"
