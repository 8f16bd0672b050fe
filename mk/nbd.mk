# The NBD server's longer checks.

.PHONY: test-nbd

test-nbd: build ## Run fio and nbdcopy on a served drive, and kill it under ext4; needs root
	@$(PYTHON) scripts/install_system.py tests/host/serve/nbd/real_clients.apt
	pytest tests/host/serve/nbd/real_clients.py
