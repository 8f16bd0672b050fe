PLATFORM := xilinx_u50_gen3x16_xdma_5_202210_1
PART := xcu50-fsvh2104-2L-e
