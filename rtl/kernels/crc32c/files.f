rtl/common/omni_stage.sv
rtl/common/omni_skid.sv
rtl/common/omni_slice.sv
rtl/common/omni_crc32c.sv
rtl/kernels/crc32c/crc32c_kernel.sv
