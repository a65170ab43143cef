add_library(sonde_store STATIC compress.c records.c run.c run_blocks.c run_events.c run_read.c run_tables.c
                               run_write.c spool_folder.c spool_read.c spool_write.c)
target_link_libraries(sonde_store PUBLIC sonde_base PkgConfig::ZSTD PkgConfig::SQLITE)
