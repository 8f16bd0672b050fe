# Packages omniflash_shell as a user-managed Vitis kernel. From the environment: PART, XO, SOURCES,
# KERNEL_XML, XDC, and for KERNELS=hls the names HLS_KERNELS and their unpacked IP in IP_FOLDER.

create_project -force shell project -part $env(PART)
add_files -norecurse $env(SOURCES)
set_property file_type {Verilog Header} [get_files *.svh]
add_files -norecurse -fileset constrs_1 $env(XDC)
set_property processing_order LATE [get_files *.xdc]

if {[llength $env(HLS_KERNELS)] != 0} {
  set_property ip_repo_paths $env(IP_FOLDER) [current_project]
  update_ip_catalog
  foreach kernel $env(HLS_KERNELS) {
    create_ip -vlnv xilinx.com:hls:omniflash_$kernel:1.0 -module_name hls_$kernel
  }
}
set_property top omniflash_shell [current_fileset]
update_compile_order -fileset sources_1

ipx::package_project -root_dir ip -vendor omniflash -library kernels -taxonomy /KernelIP \
  -import_files -force -set_current true
set core [ipx::current_core]
set_property version 1.0 $core
set_property sdx_kernel true $core
set_property sdx_kernel_type rtl $core
set_property vitis_drc {ctrl_protocol user_managed} $core
set_property ipi_drc {ignore_freq_hz true} $core

foreach bus [ipx::get_bus_interfaces -of_objects $core] {
  set name [get_property name $bus]
  if {[string match {[ms]_axi*} $name]} {
    ipx::associate_bus_interfaces -busif $name -clock ap_clk $core
  }
}

# The IP must agree with kernel.xml on the register range, and on which register points which port
# at its memory.
set file [open $env(KERNEL_XML)]
set description [read $file]
close $file
set map [ipx::get_memory_maps s_axi_control -of_objects $core]
set block [ipx::get_address_blocks -of_objects $map]
regexp {mode="slave" range="(\w+)"} $description -> range
set_property range [expr {$range}] $block
set pointer {<arg name="(\w+)" addressQualifier="1" port="(\w+)" offset="(\w+)"}
foreach {match name bus offset} [regexp -all -inline $pointer $description] {
  set register [ipx::add_register $name $block]
  set_property address_offset $offset $register
  set_property size 64 $register
  set_property value $bus [ipx::add_register_parameter ASSOCIATED_BUSIF $register]
}

ipx::create_xgui_files $core
ipx::update_checksums $core
ipx::check_integrity -kernel $core
ipx::save_core $core
package_xo -force -xo_path $env(XO) -kernel_name omniflash_shell -kernel_xml $env(KERNEL_XML) \
  -ip_directory ip
close_project
