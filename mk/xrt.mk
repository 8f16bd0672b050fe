# The tests build the xrt backend against the distribution's XRT. Nothing else installs it, and a
# release that has none only loses those tests.

.PHONY: test-xrt test-xrt-kills

XRT_TRIED := build/xrt-tried

$(XRT_TRIED): tests/rtl/xrt/xrt.apt | $(VENV)/.ready
	@$(PYTHON) scripts/install_system.py $< || echo "Going on without XRT."
	@mkdir -p $(@D); touch $@

ifneq ($(filter test test-cpp test-long test-xrt test-xrt-kills lint,$(MAKECMDGOALS)),)
$(BUILD)/configured-rtl$(RTL): $(XRT_TRIED)
endif

# CMake looks again once XRT has been installed. A package's files keep old dates, but not its folders.
$(BUILD)/configured-rtl$(RTL): $(wildcard $(XILINX_XRT:%=%/include) /opt/xilinx/xrt/include /usr/include/xrt)

test-xrt: build ## Run the XRT transport on its double, with the slow benchmarks too
	cmake --build $(BUILD) -j $(JOBS) --target test_rtl_xrt
	$(BUILD)/test_rtl_xrt
	pytest -m "" tests/rtl/xrt

test-long: $(if $(filter 1,$(RTL)),test-xrt-kills)

test-xrt-kills: build ## Kill a process on the XRT double at 100 moments, and run selftest after each
	cmake --build $(BUILD) -j $(JOBS) --target test_rtl_xrt
	OMNIFLASH_KILLS=100 $(BUILD)/test_rtl_xrt --gtest_filter='*after_a_kill*'
