# Packaged with omniflash_shell, and scoped to it. The platform owns every pin and the clock.

# The host writes the buffers' addresses long before any port uses them.
set_multicycle_path -setup 2 -from [get_cells u_control/bases_q_reg*]
set_multicycle_path -hold 1 -from [get_cells u_control/bases_q_reg*]
