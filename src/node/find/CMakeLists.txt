add_library(sonde_find STATIC find.c processes.c tasks.c)
target_link_libraries(sonde_find PUBLIC sonde_node)
