# The analyses behind a debugging run's reports.
target_sources(sonde_analysis PRIVATE debrief.c spread.c stack_tree.c traces.c)
