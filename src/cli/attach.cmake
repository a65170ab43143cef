target_sources(sonde PRIVATE attach.c attach_choice.c attach_cores.c attach_pid.c attach_routes.c)
target_link_libraries(sonde PRIVATE sonde_find sonde_target)
