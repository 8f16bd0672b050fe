# `make synth KERNEL=rain` does one design, and `MODULE=name` one module of it. SYNTH_ARGS passes
# more options: see `python -m scripts.synth --help`.

.PHONY: synth

synth: $(YOSYS_READY) ## Estimate area and logic delay with Yosys, and check the budgets
	@python -m scripts.synth -j $(JOBS) $(KERNEL) $(addprefix --module ,$(MODULE)) $(SYNTH_ARGS)
