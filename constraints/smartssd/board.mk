PLATFORM := xilinx_u2_gen3x4_xdma_gc_2_202110_1
PART := xcku15p-ffva1156-2LV-e
