# Writes the files that scripts/vitis/report.py reads.

proc measure_timing {folder} {
  report_timing_summary -file [file join $folder timing.rpt]
  set out [open [file join $folder slack.txt] w]
  puts $out [get_property SLACK [get_timing_paths -setup -max_paths 1]]
  close $out
}

proc measure_area {folder name args} {
  report_utilization {*}$args -file [file join $folder $name.area.rpt]
}
