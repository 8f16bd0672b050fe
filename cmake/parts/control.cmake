# The FTL's files are compiled as one, so that a step inlines across them as it will under HLS. The
# policies stay apart, so that trying a new one recompiles one small file.
file(GLOB control CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hls/ftl/*.cpp)
list(FILTER control EXCLUDE REGEX "/policy\\.cpp$")
set_source_files_properties(${control} PROPERTIES UNITY_GROUP ftl)
file(GLOB control CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hls/ftl/log/*.cpp)
list(FILTER control EXCLUDE REGEX "/hooks\\.cpp$")
set_source_files_properties(${control} PROPERTIES UNITY_GROUP log)
set_target_properties(omniflash_hls PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# So are the parts that the model's event loop visits at every event.
set(parts_of_loop controller lane memory_port memory_timing model_device queue_engine nand/mover nand/nand)
list(TRANSFORM parts_of_loop REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/sim/model/\\1.cpp")
set_source_files_properties(${parts_of_loop} PROPERTIES UNITY_GROUP event_loop)
set_target_properties(omniflash_sim PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# The log layout's parts of the model share most of their headers.
file(GLOB log_model CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/sim/model/log/*.cpp
  ${PROJECT_SOURCE_DIR}/sim/model/nand/dies*.cpp)
set_source_files_properties(${log_model} PROPERTIES UNITY_GROUP log)
