# The Vitis tops need AMD's headers, so only `make hls-check` and Vitis compile them.
omniflash_sources(tops hls/tops)
set_source_files_properties(${tops} PROPERTIES HEADER_FILE_ONLY ON)
