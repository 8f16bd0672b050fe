# The manual's site and the README's figures.

.PHONY: docs figures

# A broken link or a name that is gone fails the build, so it is a check too.
lint: docs

docs: build ## Build the manual in build/site
	mkdocs build --quiet

figures: build ## Draw the README's diagram and plot again
	@$(PYTHON) scripts/install_system.py scripts/docs/figures.apt
	dot -Tsvg -o docs/figures/drive.svg docs/figures/drive.dot
	omniflash replay $(SHIPPED_TRACE) $(SHIPPED_TRACE_ARGS) --plot docs/figures/tail.svg
