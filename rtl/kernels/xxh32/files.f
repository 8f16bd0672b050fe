rtl/kernels/xxh32/xxh32_multiply.sv
rtl/kernels/xxh32/xxh32_kernel.sv
