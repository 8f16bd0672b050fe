# Takes one HLS top through Vitis HLS. From the environment: STEP (csim, synth or cosim), KERNEL,
# PART, CLOCK_MHZ, SOURCES, BENCH and HLS_FLAGS.

open_project -reset project
set_top omniflash_$env(KERNEL)
foreach source $env(SOURCES) {
  add_files $source -cflags $env(HLS_FLAGS)
}
if {$env(STEP) ne "synth"} {
  add_files -tb $env(BENCH) -cflags $env(HLS_FLAGS)
}
open_solution -reset solution -flow_target vitis
set_part $env(PART)
create_clock -period $env(CLOCK_MHZ)MHz

if {$env(STEP) eq "csim"} {
  csim_design -argv $env(KERNEL)
} else {
  csynth_design
}
if {$env(STEP) eq "cosim"} {
  cosim_design -rtl verilog -argv $env(KERNEL)
}
exit
