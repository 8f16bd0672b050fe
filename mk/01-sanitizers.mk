# The C++ tests under sanitizers, each in a build of its own.

.PHONY: test-asan test-tsan

ASAN_BUILD := build/asan
ASAN_RUN := ASAN_OPTIONS=detect_stack_use_after_return=0 UBSAN_OPTIONS=print_stacktrace=1
# `make test-asan ASAN_TESTS="host_nvme hls_ftl"` builds and runs just those folders' tests.
ASAN_TESTS ?=
TSAN_BUILD := build/tsan
# setarch works around its fixed memory layout on kernels that randomise addresses widely.
TSAN_RUN := TSAN_OPTIONS=halt_on_error=1 setarch -R

$(ASAN_BUILD)/build.ninja: SANITIZERS := address,undefined
$(TSAN_BUILD)/build.ninja: SANITIZERS := thread
$(ASAN_BUILD)/build.ninja $(TSAN_BUILD)/build.ninja: | $(VENV)/.ready
	cmake -S . -B $(@D) -G Ninja --log-level=WARNING -DOMNIFLASH_DEVELOP=ON \
	  -DOMNIFLASH_SANITIZE=$(SANITIZERS) -DPython_EXECUTABLE=$(VENV)/bin/python

test-asan: $(ASAN_BUILD)/build.ninja ## Run the C++ tests, but for the RTL's, under ASan and UBSan
	cmake --build $(ASAN_BUILD) -j $(JOBS) --target $(or $(ASAN_TESTS:%=test_%),tests)
	$(ASAN_RUN) ctest --test-dir $(ASAN_BUILD) -j $(JOBS) --output-on-failure \
	  $(if $(ASAN_TESTS),-R '^($(subst $() ,|,$(ASAN_TESTS)))$$')

# ThreadSanitizer cannot follow fibres, so only the tests that use real threads run.
test-tsan: $(TSAN_BUILD)/build.ninja ## Run the caches, compute and NVMe under ThreadSanitizer
	cmake --build $(TSAN_BUILD) -j $(JOBS) --target test_host_runtime_cache \
	  test_host_runtime_compute test_host_nvme
	$(TSAN_RUN) $(TSAN_BUILD)/test_host_runtime_cache --gtest_filter='*wall*'
	$(TSAN_RUN) $(TSAN_BUILD)/test_host_runtime_compute --gtest_filter='OnAnyClock/1.*'
	$(TSAN_RUN) $(TSAN_BUILD)/test_host_nvme
