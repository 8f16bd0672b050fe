# The wheel and the source archive, and the check that they install.

.PHONY: package test-install test-install-git

# The wheel is built from the archive, so that a file missing from it shows here.
package: $(VENV)/.ready ## Build a wheel and a source archive in build/dist
	@pip install -q --disable-pip-version-check 'build>=1.2,<2'
	rm -rf build/dist
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) python -m build --no-isolation --outdir build/dist

test-install: package ## Install the wheel in a new environment, and run it
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) pytest tests/install/clean_installs.py

test-long: test-install-git

test-install-git: $(VENV)/.ready
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) pytest -m slow tests/install/clean_installs.py
