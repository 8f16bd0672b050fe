rtl/common/omni_stage.sv
rtl/common/omni_skid.sv
rtl/common/omni_slice.sv
rtl/kernels/rain/rain_kernel.sv
