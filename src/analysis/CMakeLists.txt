add_library(sonde_analysis STATIC calls.c deadlock.c debrief.c outlier.c places.c profile.c spread.c stack_tree.c stall.c
                                  tally.c thin.c traces.c trust.c wait_graph.c wait_messages.c wait_misses.c
                                  wait_rounds.c wait_state.c wait_words.c weights.c)
target_link_libraries(sonde_analysis PUBLIC sonde_store sonde_wire m)

