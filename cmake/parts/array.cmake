# The parity array.

omniflash_sources(array_sources host/array)
target_sources(omniflash_host PRIVATE ${array_sources})
