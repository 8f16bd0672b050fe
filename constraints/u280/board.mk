PLATFORM := xilinx_u280_gen3x16_xdma_1_202211_1
PART := xcu280-fsvh2892-2L-e
HAS_FLASH := 1
LINK_CONFIGS := constraints/u280/link.cfg constraints/common/drive.cfg
XDC := constraints/common/shell.xdc constraints/common/nand.xdc
