add_library(sonde_waits STATIC describe.c sleepers.c watch.c)
target_link_libraries(sonde_waits PUBLIC sonde_base sonde_wire)
