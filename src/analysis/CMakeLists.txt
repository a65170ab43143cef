add_library(sonde_analysis STATIC calls.c outlier.c places.c profile.c tally.c thin.c trust.c weights.c)
target_link_libraries(sonde_analysis PUBLIC sonde_store sonde_wire m)
include(debug.cmake OPTIONAL)
