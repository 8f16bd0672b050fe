# The emulator's geometry, layout and timing are written before its power, and then stay.
set nand_settings [get_cells -hierarchical -filter {IS_SEQUENTIAL && NAME =~ *u_registers/field_storage*emulator* && NAME !~ *power*}]
set_multicycle_path -setup 2 -from $nand_settings
set_multicycle_path -hold 1 -from $nand_settings
