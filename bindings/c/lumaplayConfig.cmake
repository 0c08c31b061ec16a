# Defines the target lumaplay::lumaplay. The prefix can be moved.
if(NOT TARGET lumaplay::lumaplay)
  get_filename_component(_lumaplay_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(lumaplay::lumaplay SHARED IMPORTED)
  set_target_properties(lumaplay::lumaplay PROPERTIES
    IMPORTED_LOCATION "${_lumaplay_prefix}/lib/liblumaplay.so.0"
    IMPORTED_SONAME liblumaplay.so.0
    INTERFACE_INCLUDE_DIRECTORIES "${_lumaplay_prefix}/include")
  unset(_lumaplay_prefix)
endif()
