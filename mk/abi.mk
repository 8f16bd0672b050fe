# The structs of driver/abi are the one description of the streams' records.

.PHONY: abi lint-abi

abi: $(VENV)/.ready ## Write the SystemVerilog and HLS records from driver/abi
	@python -m scripts.abi

lint: lint-abi

lint-abi: $(VENV)/.ready
	python -m scripts.abi --check
