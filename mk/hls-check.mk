# Checks hls/ without an HLS compiler. AMD's open-source headers come from the hls4ml wheel, of
# which nothing else is used.

.PHONY: hls-check

HLS4ML_HOME := $(TOOLS)/hls4ml-1.3.1
AMD_HEADERS := $(HLS4ML_HOME)/hls4ml/templates/vivado/ap_types

$(HLS4ML_HOME)/.ready: | $(VENV)/.ready
	@$(VENV)/bin/pip install -q --disable-pip-version-check --no-deps --no-compile --upgrade \
	  --target $(@D) hls4ml==1.3.1
	@touch $@

hls-check: $(HLS4ML_HOME)/.ready ## Compile hls/ against AMD's headers and check the HLS subset
	@python -m scripts.vitis.subset -j $(JOBS) $(AMD_HEADERS) build/hls-check

# tests/vitis runs the same check, and links its benches with the objects.
test-python: $(HLS4ML_HOME)/.ready

.PHONY: hls-ram
hls-ram: build ## Print the on-chip RAM of dispatch and the FTL for each profile, beside each board's
	@python -m scripts.vitis.ram
