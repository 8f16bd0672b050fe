# The file layer's longer checks.

.PHONY: test-mount

test-mount: build ## Run fio, git and RocksDB's db_bench on a mounted drive
	@$(PYTHON) scripts/install_system.py tests/host/serve/mount/real_programs.apt
	pytest tests/host/serve/mount/test_mount.py tests/host/serve/mount/real_programs.py
