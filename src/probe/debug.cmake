target_sources(preload PRIVATE debug.c)
