target_sources(preload PRIVATE debug.c debug_errors.c debug_traps.c)
