add_library(sonde_merge STATIC debugging.c events.c keep.c merge.c naming.c outcome.c ranks.c spooled.c
                               stacks.c tables.c)
target_link_libraries(sonde_merge PUBLIC sonde_analysis)
