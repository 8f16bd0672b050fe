PLATFORM := xilinx_u250_gen3x16_xdma_4_1_202210_1
PART := xcu250-figd2104-2L-e
