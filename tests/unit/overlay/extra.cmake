# The tests share their members, and hide the machine's real addresses from the overlay.
add_library(overlay_crowd STATIC "${CMAKE_CURRENT_LIST_DIR}/crowd.c")
target_include_directories(overlay_crowd PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(overlay_crowd PUBLIC sonde_overlay PkgConfig::CMOCKA)
target_link_options(overlay_crowd INTERFACE -Wl,--wrap=getifaddrs,--wrap=freeifaddrs)
foreach(name addresses failures guard tree)
  target_link_libraries(overlay_test_${name} PRIVATE overlay_crowd)
endforeach()
