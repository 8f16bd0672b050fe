# The linters and formatters. Other files in mk/ add their own to `lint`.

.PHONY: lint lint-python lint-cpp lint-boundaries format

CPP_FILES = $(shell find driver hls sim host tests examples -name '*.cpp' -o -name '*.hpp')
# `make lint-cpp TIDY="a.cpp b.cpp"` checks just those files.
TIDY ?=

lint: lint-boundaries lint-python lint-cpp ## Run every linter and the type checker

lint-boundaries: $(VENV)/.ready
	python scripts/check_boundaries.py
	lint-imports --no-cache

lint-python: build
	ruff check .
	ruff format --check .
	mypy host/python scripts $(shell find examples -name "*.py")

lint-cpp: build $(LINTERS_READY)
	@clang-format --dry-run --Werror $(CPP_FILES)
	python scripts/run_clang_tidy.py $(BUILD) -j $(JOBS) $(TIDY)

format: $(LINTERS_READY) ## Lay out all source
	@clang-format -i $(CPP_FILES)
	@ruff check --quiet --fix-only .
	@ruff format --quiet .
