PLATFORM := xilinx_u55c_gen3x16_xdma_3_202210_1
PART := xcu55c-fsvh2892-2L-e
HAS_FLASH := 1
LINK_CONFIGS := constraints/u55c/link.cfg constraints/common/drive.cfg
XDC := constraints/common/shell.xdc constraints/common/nand.xdc
