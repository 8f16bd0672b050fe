PLATFORM := xilinx_u50_gen3x16_xdma_5_202210_1
PART := xcu50-fsvh2104-2L-e
HAS_FLASH := 1
LINK_CONFIGS := constraints/u50/link.cfg constraints/common/drive.cfg
XDC := constraints/common/shell.xdc constraints/common/nand.xdc
