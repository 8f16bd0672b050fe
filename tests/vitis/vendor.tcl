# Stands in for AMD's programs and their Tcl commands: `tclsh vendor.tcl PROGRAM ARGUMENT...`.
# It records each call in $VENDOR_LOG, fails on a command that it does not know or an input file
# that does not exist, and leaves outputs with made-up figures. It shows nothing about the tools.

proc record {args} {
  set log [open $::env(VENDOR_LOG) a]
  puts $log [join $args]
  close $log
}

proc need {files} {
  foreach file $files {
    if {![file exists $file]} { error "no such file: $file" }
  }
}

proc slurp {file} {
  set in [open $file]
  try { read $in } finally { close $in }
}

proc spit {file text} {
  file mkdir [file dirname $file]
  set out [open $file wb]
  puts -nonewline $out $text
  close $out
}

proc empty_zip {file} { spit $file "PK\x05\x06[string repeat \0 18]" }

proc options {words name} {
  lmap at [lsearch -all -exact $words $name] { lindex $words $at+1 }
}

proc option {words name} { lindex [options $words $name] 0 }

proc setting {name default} {
  expr {[info exists ::env($name)] ? $::env($name) : $default}
}

namespace eval ipx {}

proc stand_in {name {body {return object}}} {
  proc $name args "record $name {*}\$args; $body"
}

foreach name {
  close_project create_clock create_ip create_project csim_design cosim_design current_fileset
  current_project get_cells get_files get_ports get_timing_paths open_project open_solution
  opt_design place_design route_design set_multicycle_path set_part set_property set_top
  synth_design update_compile_order update_ip_catalog ipx::add_register ipx::add_register_parameter
  ipx::associate_bus_interfaces ipx::check_integrity ipx::create_xgui_files ipx::current_core
  ipx::get_address_blocks ipx::get_memory_maps ipx::package_project ipx::save_core
  ipx::update_checksums
} { stand_in $name }

set added {}
stand_in add_files {
  set files [lindex $args [expr {"-cflags" in $args ? "end-2" : "end"}]]
  need $files
  lappend ::added {*}$files
  foreach file [lsearch -all -inline $files *.xdc] { source $file }
}
stand_in read_verilog { need [lindex $args end] }
stand_in read_xdc { source [lindex $args end] }
stand_in get_property {
  expr {[lindex $args 0] eq "SLACK" ? [setting VENDOR_SLACK 0.125] : [lindex $args 1]}
}
stand_in ipx::get_bus_interfaces {
  set top [slurp [lsearch -inline $::added *.v]]
  set found [regexp -all -inline {put wire (\w+)_(?:tvalid|awvalid),} $top]
  list ap_clk ap_rst_n {*}[lmap {match bus} $found {set bus}]
}
stand_in package_xo {
  need [option $args -kernel_xml]
  empty_zip [option $args -xo_path]
}
stand_in report_timing_summary { spit [option $args -file] "" }
stand_in report_utilization {
  spit [option $args -file] "| Site Type | Used | Fixed | Available | Util% |
| CLB LUTs*      | [setting VENDOR_LUTS 1000] | 0 | 9 | 9 |
|   LUT as Logic |    7 | 0 | 9 | 9 |
| CLB Registers  | 2000 | 0 | 9 | 9 |
| Block RAM Tile |  2.5 | 0 | 9 | 9 |
| URAM           |    4 | 0 | 9 | 9 |
| DSPs           |    5 | 0 | 9 | 9 |"
}
stand_in csynth_design {
  spit project/solution/syn/report/csynth.xml {<profile>
<UserAssignments><TopModelName>top</TopModelName><TargetClockPeriod>3.33</TargetClockPeriod></UserAssignments>
<PerformanceEstimates><SummaryOfTimingAnalysis><EstimatedClockPeriod>2.43</EstimatedClockPeriod>
</SummaryOfTimingAnalysis></PerformanceEstimates>
<AreaEstimates><Resources><BRAM_18K>5</BRAM_18K><DSP>5</DSP><FF>2000</FF><LUT>1000</LUT><URAM>4</URAM>
</Resources></AreaEstimates></profile>}
}

record {*}$argv
switch -- [lindex $argv 0] {
  vivado - vitis_hls - vitis-run { source [lindex $argv end] }
  platforminfo { if {![string match xilinx_* [lindex $argv end]]} { exit 1 } }
  xbutil {
    if {"--device" ni $argv} { error "no device is named" }
    need [option $argv --user]
  }
  v++ {
    set words $argv
    if {"--mode" in $argv} { set words [split [slurp [option $argv --config]] "=\n"] }
    set output [concat [option $words -o] [option $words package.output.file]]
    need [lsearch -all -inline -exact -not [lsearch -all -inline -regexp $words {\.(cpp|xo)$}] $output]
    need [concat [options $argv --config] [options $argv --user_ip_repo_paths]]
    foreach hook [options $argv --vivado.prop] { source [lindex [split $hook =] 1] }
    empty_zip $output
  }
}
