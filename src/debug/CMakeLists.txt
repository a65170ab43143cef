add_library(sonde_debug STATIC hangs.c log.c mailbox.c offline.c points.c scene.c session.c stops.c variables.c verdict.c)
target_link_libraries(sonde_debug PUBLIC sonde_analysis sonde_node sonde_overlay)

add_executable(sonde-session main.c)
target_link_libraries(sonde-session PRIVATE sonde_debug)
sonde_install(sonde-session libexec/sonde)
