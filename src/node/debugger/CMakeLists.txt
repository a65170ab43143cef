add_executable(sonde-debug-agent adopt.c commands.c control.c holds.c journal.c lending.c link.c look.c mail.c main.c
                                 ranks.c reasons.c)
target_link_libraries(sonde-debug-agent PRIVATE sonde_find sonde_gdb sonde_intake sonde_overlay sonde_target
                                                sonde_waits sonde_wire)
sonde_install(sonde-debug-agent libexec/sonde)
