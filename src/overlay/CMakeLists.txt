add_library(sonde_overlay STATIC call.c children.c contact.c key.c member.c member_thread.c message.c outbox.c relay.c
                                 root.c root_thread.c roster.c station.c ticket.c uplink.c)
target_link_libraries(sonde_overlay PUBLIC sonde_base PkgConfig::ZMQ Threads::Threads)
