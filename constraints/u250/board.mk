PLATFORM := xilinx_u250_gen3x16_xdma_4_1_202210_1
PART := xcu250-figd2104-2L-e
HAS_FLASH := 1
LINK_CONFIGS := constraints/u250/link.cfg constraints/common/drive.cfg
XDC := constraints/common/shell.xdc constraints/common/nand.xdc
