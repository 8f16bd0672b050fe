# Tests that need a kernel with Soft-RoCE and the NVMe initiator. docs/guides/guest.md is the guide.

.PHONY: test-guest

GUEST_TESTS ?= $(sort $(wildcard tests/guest/*.sh))

test-guest: build ## Run tests/guest/*.sh in a QEMU guest; takes GUEST_TESTS= and GUEST_ARGS=
	@$(PYTHON) scripts/install_system.py scripts/guest/packages.apt
	@$(PYTHON) -m scripts.guest --kernel $(TOOLS)/guest-6.12 $(GUEST_ARGS) -- \
	  scripts/guest/run-scripts $(GUEST_TESTS)
