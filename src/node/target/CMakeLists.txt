add_library(sonde_target STATIC arch.c proc.c refusal.c tracees.c tracer.c)
target_link_libraries(sonde_target PUBLIC sonde_symbols sonde_wire)
