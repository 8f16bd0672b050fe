# The linker runs this once the design is routed. From the environment: REPORTS, LINKED (the
# kernels' names) and SCRIPTS. A report that fails must not cost hours of routing.

if {[catch {
  source [file join $::env(SCRIPTS) measure.tcl]
  measure_timing $::env(REPORTS)
  foreach kernel $::env(LINKED) {
    set filter "REF_NAME == $kernel || ORIG_REF_NAME == $kernel"
    measure_area $::env(REPORTS) $kernel -cells [get_cells -hierarchical -filter $filter]
  }
} problem]} {
  puts "WARNING: omniflash's reports are incomplete: $problem"
}
