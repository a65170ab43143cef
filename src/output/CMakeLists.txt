add_library(sonde_output STATIC columns.c debug_html.c debug_json.c debug_summary.c debug_text.c forms.c html.c
                                html_event.c html_plots.c html_style.c json.c json_run.c outline.c phrases.c
                                source.c summary.c text.c text_event.c values.c wording.c)
target_link_libraries(sonde_output PUBLIC sonde_analysis)
