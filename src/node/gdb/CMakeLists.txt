add_library(sonde_gdb STATIC arrays.c attach.c channel.c events.c expression.c files.c fortran.c frames.c gdb.c mi.c points.c
                             repair.c signals.c spawn.c threads.c values.c visits.c watch.c)
target_link_libraries(sonde_gdb PUBLIC sonde_base)
