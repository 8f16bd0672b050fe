# The checks that are too long for `make test`.

.PHONY: test-long test-sweep test-crash fuzz

test-long: build test-sweep test-crash ## Run every power cut and fault pair, and the slow pytest tests
	pytest -n $(JOBS) --dist loadfile -m slow $(if $(filter 1,$(RTL)),,--ignore tests/rtl)

test-sweep: configure
	cmake --build $(BUILD) -j $(JOBS) --target test_hls_durability test_host_durability test_host_block_array test_host_image
	OMNIFLASH_CUT_EVERY=1 OMNIFLASH_KILLS=2000 ctest --test-dir $(BUILD) -j $(JOBS) -V -R durability
	OMNIFLASH_ARRAY_SEEDS=3000 $(BUILD)/test_host_block_array --gtest_filter='ArrayPowerCut.*:ArrayHostCrash.*'
	OMNIFLASH_CRASHES=20000 OMNIFLASH_SECTOR_EVERY=1 FUZZ_CASES=3000 $(BUILD)/test_host_image

test-crash: build ## Kill a QEMU guest that is writing to images on ext4, and check them
	@$(PYTHON) scripts/install_system.py scripts/guest/packages.apt
	@$(VENV)/bin/python -m tests.guest.host_crash $(TOOLS)/guest-6.12

fuzz: FUZZ_CASES = 5000
fuzz: build $(ASAN_BUILD)/build.ninja ## Fuzz the image, trace and vector readers, and the NVMe target
	cmake --build $(ASAN_BUILD) -j $(JOBS) --target test_host_image test_fuzz_trace test_host_nvme
	export FUZZ_CASES=$(FUZZ_CASES) FUZZ_SEED=$(FUZZ_SEED) $(ASAN_RUN); \
	  $(ASAN_BUILD)/test_host_image --gtest_filter='*fuzzed*' && \
	  $(ASAN_BUILD)/test_host_nvme --gtest_filter="*Fuzz.*" && \
	  $(ASAN_BUILD)/test_fuzz_trace && pytest -n $(JOBS) tests/fuzz
