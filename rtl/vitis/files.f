rtl/vitis/card_control.sv
rtl/vitis/card_window.sv
rtl/vitis/record_joiner.sv
rtl/vitis/record_splitter.sv
rtl/vitis/tick_source.sv
