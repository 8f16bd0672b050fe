# The nbdkit plugin, where nbdkit's header is found.

find_path(NBDKIT_INCLUDE_DIR nbdkit-plugin.h)
if(NOT NBDKIT_INCLUDE_DIR)
  message(WARNING "No nbdkit-plugin.h (Debian: nbdkit-plugin-dev), so `omniflash serve --nbd` is left out")
  return()
endif()
if(OMNIFLASH_SANITIZE)
  return()  # nbdkit cannot load a sanitized plugin
endif()

omniflash_sources(nbd_sources host/serve/nbd)
add_library(nbdkit_plugin MODULE ${nbd_sources})
target_include_directories(nbdkit_plugin SYSTEM PRIVATE ${NBDKIT_INCLUDE_DIR})
target_compile_definitions(nbdkit_plugin PRIVATE OMNIFLASH_VERSION="${PROJECT_VERSION}")
target_link_libraries(nbdkit_plugin PRIVATE $<TARGET_NAME_IF_EXISTS:rtl_backend> omniflash_host)
set_target_properties(nbdkit_plugin PROPERTIES PREFIX _ LIBRARY_OUTPUT_DIRECTORY ${package})
omniflash_install_in_wheel(TARGETS nbdkit_plugin LIBRARY)
