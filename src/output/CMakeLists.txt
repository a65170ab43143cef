add_library(sonde_output STATIC columns.c forms.c json.c phrases.c source.c summary.c text.c)
target_link_libraries(sonde_output PUBLIC sonde_analysis)
