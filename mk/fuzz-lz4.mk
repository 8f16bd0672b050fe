# `make test` runs the first few thousand of the same cases.

.PHONY: fuzz-lz4

FUZZ_CASES ?= 300000
FUZZ_SEED ?= 0

fuzz-lz4: configure ## Fuzz the LZ4 decompressor under sanitizers, then its twin on the same cases
	cmake --build $(BUILD) -j $(JOBS) --target fuzz_lz4
	$(BUILD)/fuzz_lz4 $(FUZZ_CASES) $(FUZZ_SEED)
ifeq ($(RTL),1)
	cmake --build $(BUILD) -j $(JOBS) --target test_rtl_lz4_decompress
	FUZZ_CASES=$(FUZZ_CASES) FUZZ_SEED=$(FUZZ_SEED) $(BUILD)/test_rtl_lz4_decompress \
	  --gtest_filter='*damaged*'
endif
