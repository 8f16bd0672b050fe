# The file layer's longer checks.

.PHONY: test-mount test-tsan

TSAN_BUILD := build/tsan

test-mount: build ## Run fio, git and RocksDB's db_bench on a mounted drive
	@$(PYTHON) scripts/install_system.py tests/host/serve/mount/real_programs.apt
	pytest tests/host/serve/mount/test_mount.py tests/host/serve/mount/real_programs.py

# Fibres and the system's LevelDB are invisible to ThreadSanitizer, so only our own real threads run.
# setarch works around its fixed memory layout on kernels that randomise addresses widely.
test-tsan: $(VENV)/.ready ## Run the caches' many-thread tests under ThreadSanitizer
	cmake -S . -B $(TSAN_BUILD) -G Ninja --log-level=WARNING -DOMNIFLASH_DEVELOP=ON \
	  -DOMNIFLASH_SANITIZE=thread -DPython_EXECUTABLE=$(VENV)/bin/python
	cmake --build $(TSAN_BUILD) -j $(JOBS) --target test_file_threads
	TSAN_OPTIONS=halt_on_error=1 setarch -R $(TSAN_BUILD)/test_file_threads --gtest_filter='*wall*'
