add_executable(sonde analyze.c attach.c attach_choice.c attach_cores.c attach_pid.c attach_routes.c debug.c debug_agents.c
                     debug_file.c debug_plan.c deliver.c finish.c front.c main.c options.c outputs.c profile.c
                     profile_inner.c report.c say.c)
target_link_libraries(sonde PRIVATE sonde_debug sonde_find sonde_launch sonde_merge sonde_node sonde_output sonde_target)
sonde_install(sonde bin)
