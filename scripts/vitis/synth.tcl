# Synthesises, places and routes one RTL twin on its own. From the environment: KERNEL, PART,
# CLOCK_MHZ and SOURCES.

source [file join [file dirname [info script]] measure.tcl]

set out [open clock.xdc w]
puts $out [format {create_clock -period %.3f [get_ports clk_i]} [expr {1000.0 / $env(CLOCK_MHZ)}]]
close $out

read_verilog -sv $env(SOURCES)
read_xdc -mode out_of_context clock.xdc
synth_design -mode out_of_context -top $env(KERNEL)_kernel -part $env(PART)
opt_design
place_design
route_design
measure_area . $env(KERNEL)
measure_timing .
