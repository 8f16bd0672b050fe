# The driver and the runtime run in simulated time too, so they wait only through driver/base/clock.hpp.

.PHONY: lint-clock

CLOCKED_FOLDERS := $(wildcard driver host/runtime host/files host/block/array)
UNCLOCKED_WAITS := std::(\w+_)?mutex\b|std::(j?thread|this_thread|async|condition_variable|chrono)|\
<(chrono|thread|future|condition_variable|shared_mutex|semaphore|latch|barrier|pthread\.h)>

lint: lint-clock

# The locks on forks and signals are the whole process's, and are never held across a wait.
lint-clock:
	@if grep -rnE '$(subst | ,|,$(UNCLOCKED_WAITS))' $(CLOCKED_FOLDERS) \
	  --exclude='wall_clock.*' --exclude=process.cpp --exclude=deferred_signals.cpp \
	  --exclude-dir=xrt; then \
	  echo "These lines bypass driver/base/clock.hpp, and would hang in simulated time."; exit 1; fi
