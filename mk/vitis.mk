# The build for a card, and single kernels through AMD's tools. docs/guides/bring-up.md is the guide.
# These targets install nothing: they need AMD's tools, and Python 3.8 with its standard library.

CARD_GOALS := bitstream flash
KERNEL_GOALS := hls-csim hls-synth hls-cosim vivado-synth
.PHONY: $(CARD_GOALS) $(KERNEL_GOALS) need-vitis card-registers

# The register block's generator comes from pip, so the card's build has a copy of what it writes.
CARD_REGISTERS := $(addprefix rtl/vitis/generated/omniflash_regs,_pkg.sv .sv)
REGISTERS_SUM := rtl/vitis/generated/registers.sha256

test-python: $(SHELL_REGISTERS)

card-registers: | $(VENV)/.ready ## Write rtl/vitis/generated again, after a change to registers.rdl
	python scripts/generate_registers.py driver/abi/registers.rdl build/registers
	cp $(addprefix build/registers/,$(notdir $(CARD_REGISTERS))) rtl/vitis/generated
	sha256sum driver/abi/registers.rdl > $(REGISTERS_SUM)

ifneq ($(filter $(CARD_GOALS) $(KERNEL_GOALS),$(MAKECMDGOALS)),)

BOARDS := $(patsubst constraints/%/board.mk,%,$(wildcard constraints/*/board.mk))
COMPUTE_KERNELS := crc32c rain lz4_compress lz4_decompress knn_u8 knn_f32 knn_screen grep xxh32
VITIS_BUILD ?= build/vitis
# The headers of users' kernels.
USER_KERNELS ?= $(wildcard hls/user/*.hpp)
USER_NAMES := $(basename $(notdir $(USER_KERNELS)))

# `make flash` by itself takes the one xclbin that fits what it was given, if there is just one.
ifeq ($(filter $(CARD_GOALS),$(MAKECMDGOALS)),flash)
BUILT := $(notdir $(patsubst %/omniflash.xclbin,%,\
  $(wildcard $(VITIS_BUILD)/$(or $(BOARD),*)-hw-$(or $(KERNELS),*)*/omniflash.xclbin)))
has = $(if $(findstring -$1,$2),1,0)
flash_of = $(if $(wildcard constraints/$(firstword $(subst -, ,$1))/drive.cfg),$(if $(findstring -noflash,$1),0,1),0)
layout_of = $(if $(findstring -log,$1),log,fixed)
BUILT := $(foreach build,$(BUILT),$(if $(and $(filter $(or $(FLASH),%),$(call flash_of,$(build))),\
  $(filter $(or $(LAYOUT),%),$(call layout_of,$(build))),\
  $(filter $(or $(ILA),%),$(call has,ila,$(build)))),$(build)))
ifeq ($(words $(BUILT)),1)
BOARD ?= $(firstword $(subst -hw-, ,$(BUILT)))
KERNELS ?= $(firstword $(subst -, ,$(lastword $(subst -hw-, ,$(BUILT)))))
FLASH ?= $(call flash_of,$(BUILT))
LAYOUT ?= $(call layout_of,$(BUILT))
ILA ?= $(call has,ila,$(BUILT))
endif
endif
BOARD ?= $(if $(filter $(CARD_GOALS),$(MAKECMDGOALS)),,u55c)
TARGET ?= hw
KERNELS ?= rtl
ILA ?= 0
# A board with no drive.cfg has no room for the FTL and the NAND.
BOARD_FLASH := $(if $(wildcard constraints/$(BOARD)/drive.cfg),1,0)
FLASH ?= $(BOARD_FLASH)
# The FTL's layout. A build has one, since both would pass the U50's budget of block RAM.
LAYOUT ?= fixed
# 1 for the releases that have vitis-run and `v++ --mode hls`, which are 2023.2 and later.
UNIFIED ?= $(if $(shell command -v vitis-run),1,0)

# $(call choose,VARIABLE,VALUES) stops unless the variable is one of the values.
choose = $(if $(and $(filter 1,$(words $($1))),$(filter $($1),$2),$(if $(findstring %,$($1)),,1)),,\
  $(error $1 is $(if $($1),'$($1)',not set); give $1= one of: $(sort $2)))
$(call choose,BOARD,$(BOARDS))
$(call choose,TARGET,hw hw_emu)
$(call choose,KERNELS,hls rtl)
$(call choose,FLASH,0 $(BOARD_FLASH))
$(call choose,LAYOUT,fixed $(if $(filter 1,$(FLASH)),log))
$(call choose,ILA,0 $(if $(filter hw,$(TARGET)),1))
$(call choose,UNIFIED,0 1)
ifneq ($(filter hls-csim hls-cosim vivado-synth,$(MAKECMDGOALS)),)
$(call choose,KERNEL,$(COMPUTE_KERNELS))
else ifneq ($(filter hls-synth,$(MAKECMDGOALS)),)
$(call choose,KERNEL,$(COMPUTE_KERNELS) dispatch dispatch_only ftl log_ftl)
endif

include constraints/$(BOARD)/board.mk

WITH_FLASH := $(filter 1,$(FLASH))
WITH_LOG := $(filter log,$(LAYOUT))
WITH_ILA := $(filter 1,$(ILA))
LINK_CONFIGS := $(addprefix constraints/,$(BOARD)/link.cfg \
  $(if $(WITH_FLASH),$(BOARD)/drive.cfg common/drive.cfg common/$(LAYOUT).cfg,common/compute.cfg) \
  $(if $(WITH_ILA),common/ila.cfg $(if $(WITH_FLASH),common/ila-drive.cfg)))
XDC := $(addprefix constraints/common/,shell.xdc $(if $(WITH_FLASH),nand.xdc))
CLOCK_MHZ := $(shell sed -n 's/^kernel_frequency=//p' $(LINK_CONFIGS))
VARIANT := $(if $(filter $(BOARD_FLASH),$(FLASH)),,-noflash)$(if $(WITH_LOG),-log)$(if $(WITH_ILA),-ila)
OUT := $(abspath $(VITIS_BUILD))/$(BOARD)-$(TARGET)-$(KERNELS)$(VARIANT)
XCLBIN := $(OUT)/omniflash.xclbin
SCRIPTS := $(CURDIR)/scripts/vitis
PLATFORM_FLAG := --platform $(or $(realpath $(filter %.xpfm,$(PLATFORM))),$(PLATFORM))
HLS_FLAGS := -std=c++14 -ffp-contract=off -I$(CURDIR)
HLS_HEADERS := $(shell find hls driver/abi -name '*.hpp')
VIVADO := vivado -mode batch -nojournal -source

# $(call hls_sources,TOP) and $(call listed,FILE_LISTS) give absolute paths.
hls_block = $(if $(filter $(COMPUTE_KERNELS),$1),kernels,$(patsubst %_only,%,$1))
# The log layout uses parts of the fixed one, which needs nothing of it.
hls_folder = $(if $(filter log_ftl,$1),hls/ftl,hls/$(hls_block) -not -path '*/log/*')
hls_sources = $(if $(filter $(USER_NAMES),$1),$(OUT)/user/$1.cpp,\
  $(abspath hls/tops/$(hls_block).cpp $(sort $(shell find $(hls_folder) -name '*.cpp'))))
listed = $(abspath $(shell grep -hv '^//' $1 | awk '!seen[$$0]++'))

# The HLS compute kernels are not linked beside the shell. They go inside it, as IP.
# So does a user's kernel that has no twin.
ALL_HLS := $(filter hls,$(KERNELS))
USER_TWINS := $(if $(ALL_HLS),,$(foreach name,$(USER_NAMES),$(if $(wildcard rtl/kernels/$(name)/files.f),$(name))))
HLS_KERNELS := $(strip $(if $(ALL_HLS),$(COMPUTE_KERNELS)) $(filter-out $(USER_TWINS),$(USER_NAMES)))
USER_IDS := $(if $(USER_KERNELS),$(or $(shell $(PYTHON) $(SCRIPTS)/user_kernels.py $(USER_KERNELS)),\
  $(error USER_KERNELS cannot be built)))
LINKED := $(addprefix omniflash_,shell $(if $(WITH_FLASH),dispatch $(if $(WITH_LOG),log_)ftl,dispatch_only))
SHELL_SOURCES := $(CARD_REGISTERS) rtl/top/ports.svh \
  $(call listed,rtl/top/files.f rtl/vitis/files.f \
    $(patsubst %,rtl/kernels/%/files.f,$(if $(ALL_HLS),,$(COMPUTE_KERNELS)) $(USER_TWINS))) \
  $(if $(USER_KERNELS),$(OUT)/user/user_socket.sv) \
  rtl/$(if $(ALL_HLS),vitis,shell)/kernel_socket.sv $(OUT)/omniflash_shell.v

bitstream: need-vitis $(XCLBIN) ## Build an xclbin with Vitis; takes BOARD=, FLASH=, LAYOUT=, ILA=, TARGET=, KERNELS= and USER_KERNELS=
ifeq ($(TARGET),hw)
	$(PYTHON) $(SCRIPTS)/report.py $(OUT)/reports --routed $(LINKED) \
	  --budget constraints/$(BOARD)/budget.toml
else
	emconfigutil $(PLATFORM_FLAG) --od $(OUT)
endif
	@echo "Built $(XCLBIN)"

need-vitis:
	@$(PYTHON) $(SCRIPTS)/need.py v++ vivado $(PLATFORM_FLAG)
	@sha256sum --status --check $(REGISTERS_SUM) || { echo "error: driver/abi/registers.rdl has" \
	  "changed; run make card-registers" >&2; exit 1; }

define hls_xo
$(OUT)/omniflash_$1.xo: $(call hls_sources,$1) $(HLS_HEADERS) | need-vitis $(OUT)/kernel.xml
	mkdir -p $(OUT)/$1
ifeq ($(UNIFIED),1)
	printf '%s\n' part=$(PART) '[hls]' flow_target=vitis clock=$(CLOCK_MHZ)MHz syn.top=omniflash_$1 \
	  'syn.cflags=$(HLS_FLAGS)' $$(addprefix syn.file=,$$(filter %.cpp,$$^)) \
	  package.output.format=xo package.output.file=$$@ > $(OUT)/$1/hls.cfg
	cd $(OUT)/$1 && v++ -c --mode hls --config hls.cfg --work_dir work
else
	cd $(OUT)/$1 && v++ -c -t $(TARGET) $(PLATFORM_FLAG) --kernel_frequency $(CLOCK_MHZ) \
	  -k omniflash_$1 -I$(CURDIR) --advanced.prop 'kernel.omniflash_$1.kernel_flags=$(HLS_FLAGS)' \
	  -o $$@ $$(filter %.cpp,$$^)
endif
endef
$(foreach top,$(COMPUTE_KERNELS) $(USER_NAMES) dispatch dispatch_only ftl log_ftl,$(eval $(call hls_xo,$(top))))

# It changes only when the list does, so that a kernel which is added or left out causes a rebuild.
$(OUT)/user/list: need-vitis
	@mkdir -p $(@D) && echo $(USER_KERNELS) $(USER_IDS) $(USER_TWINS) > $@.new && \
	  { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }

$(OUT)/user/%.cpp: $(USER_KERNELS) $(OUT)/user/list $(SCRIPTS)/user_kernels.py
	$(PYTHON) $(SCRIPTS)/user_kernels.py $(filter $*.hpp %/$*.hpp,$(USER_KERNELS)) --out $@

$(OUT)/user/user_socket.sv: $(OUT)/user/list $(SCRIPTS)/user_kernels.py rtl/vitis/kernel_socket.sv
	$(PYTHON) $(SCRIPTS)/user_kernels.py $(USER_KERNELS) $(addprefix --twin ,$(USER_TWINS)) --out $@

$(OUT)/omniflash_shell.v: $(SCRIPTS)/shell.py rtl/top/ports.svh rtl/top/omniflash_top.sv \
    $(LINK_CONFIGS) $(OUT)/user/list | need-vitis
	$(PYTHON) $< $@ --flash $(FLASH) --clock-mhz $(CLOCK_MHZ) $(addprefix --user-kernel ,$(USER_IDS))

$(OUT)/kernel.xml: $(SCRIPTS)/kernel_xml.py $(OUT)/omniflash_shell.v driver/abi/xclbin.hpp
	$(PYTHON) $< $(OUT)/omniflash_shell.v $@

# An .xo is a zip file with the kernel's IP in it.
$(OUT)/ip/%: $(OUT)/omniflash_%.xo
	rm -rf $@ && mkdir -p $@ && $(PYTHON) -m zipfile -e $< $@

$(OUT)/omniflash_shell.xo: $(SHELL_SOURCES) $(XDC) $(HLS_KERNELS:%=$(OUT)/ip/%) \
    $(OUT)/kernel.xml $(SCRIPTS)/package_shell.tcl | need-vitis
	rm -rf $(OUT)/shell && mkdir -p $(OUT)/shell
	cd $(OUT)/shell && PART=$(PART) XO=$@ KERNEL_XML=$(OUT)/kernel.xml XDC='$(abspath $(XDC))' \
	  HLS_KERNELS='$(HLS_KERNELS)' IP_FOLDER=$(OUT)/ip SOURCES='$(abspath $(SHELL_SOURCES))' \
	  $(VIVADO) $(SCRIPTS)/package_shell.tcl

$(XCLBIN): $(LINKED:%=$(OUT)/%.xo) $(LINK_CONFIGS) | need-vitis
	rm -rf $(OUT)/reports && mkdir -p $(OUT)/reports $(OUT)/link
	cd $(OUT)/link && REPORTS=$(OUT)/reports LINKED='$(LINKED)' SCRIPTS=$(SCRIPTS) \
	  v++ -l -t $(TARGET) $(PLATFORM_FLAG) --save-temps \
	  $(addprefix --config ,$(abspath $(LINK_CONFIGS))) \
	  $(if $(HLS_KERNELS),--user_ip_repo_paths $(OUT)/ip) \
	  $(if $(filter hw,$(TARGET)),--vivado.prop run.impl_1.STEPS.ROUTE_DESIGN.TCL.POST=$(SCRIPTS)/after_route.tcl) \
	  $(LINK_FLAGS) -o $@ $(filter %.xo,$^)

# XRT renamed xbutil in 2024.2. Older ones insist on --device, where `default` is the only card.
XBUTIL ?= $(if $(shell command -v xrt-smi),xrt-smi,xbutil)

flash: | $(filter bitstream,$(MAKECMDGOALS)) ## Load the xclbin on a card; takes DEVICE=, and what `bitstream` took
	$(if $(filter hw_emu,$(TARGET)),$(error An hw_emu xclbin does not go on a card; leave out TARGET=))
	@$(PYTHON) $(SCRIPTS)/need.py $(XBUTIL)
	@test -f $(XCLBIN) || { echo "error: there is no $(XCLBIN);" \
	  "run make bitstream BOARD=$(BOARD) KERNELS=$(KERNELS) FLASH=$(FLASH) LAYOUT=$(LAYOUT) ILA=$(ILA)" >&2; exit 1; }
	$(XBUTIL) program --device $(or $(DEVICE),default) --user $(XCLBIN)
	@echo "Next: export OMNIFLASH_XCLBIN=$(XCLBIN); omniflash selftest --backend xrt"

VITIS_HLS := $(if $(filter 1,$(UNIFIED)),vitis-run --mode hls --tcl,vitis_hls -f)
KERNEL_OUT = $(abspath $(VITIS_BUILD))/$(BOARD)-$@-$(KERNEL)
KERNEL_SETTINGS := KERNEL=$(KERNEL) PART=$(PART) CLOCK_MHZ=$(CLOCK_MHZ)

hls-csim: ## Run one HLS kernel's bench in Vitis's C simulation; takes KERNEL=
hls-synth: ## Synthesise one HLS top with Vitis HLS, and show its estimates; takes KERNEL= and BOARD=
hls-cosim: ## Synthesise one HLS kernel and run its bench on the RTL; takes KERNEL= and BOARD=
hls-csim hls-synth hls-cosim:
	@$(PYTHON) $(SCRIPTS)/need.py $(firstword $(VITIS_HLS))
	mkdir -p $(KERNEL_OUT)
	cd $(KERNEL_OUT) && STEP=$(@:hls-%=%) $(KERNEL_SETTINGS) HLS_FLAGS='$(HLS_FLAGS)' \
	  SOURCES='$(call hls_sources,$(KERNEL))' BENCH=$(abspath tests/vitis/benches/kernels.cpp) \
	  $(VITIS_HLS) $(SCRIPTS)/hls.tcl
	$(if $(filter hls-csim,$@),,$(PYTHON) $(SCRIPTS)/report.py --hls $(KERNEL_OUT))

vivado-synth: ## Place and route one RTL twin with Vivado, and show area and timing; takes KERNEL= and BOARD=
	@$(PYTHON) $(SCRIPTS)/need.py vivado
	rm -rf $(KERNEL_OUT) && mkdir -p $(KERNEL_OUT)
	cd $(KERNEL_OUT) && $(KERNEL_SETTINGS) SOURCES='$(call listed,rtl/kernels/$(KERNEL)/files.f)' \
	  $(VIVADO) $(SCRIPTS)/synth.tcl
	$(PYTHON) $(SCRIPTS)/report.py $(KERNEL_OUT) --routed $(KERNEL)

endif
