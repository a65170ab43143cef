add_library(sonde_output STATIC columns.c debug_json.c debug_text.c forms.c json.c json_run.c phrases.c source.c
                                summary.c text.c wording.c)
target_link_libraries(sonde_output PUBLIC sonde_analysis)
