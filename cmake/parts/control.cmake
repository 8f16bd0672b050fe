# The FTL's files are compiled as one, so that a step inlines across them as it will under HLS. The
# policies stay apart, so that trying a new one recompiles one small file.
file(GLOB control CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hls/ftl/*.cpp)
list(FILTER control EXCLUDE REGEX "/policy\\.cpp$")
set_source_files_properties(${control} PROPERTIES UNITY_GROUP ftl)
set_target_properties(omniflash_hls PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
