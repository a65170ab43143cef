/* sonde-survey: prints the caller's jobs on this node, for `sonde attach`. It only reads /proc. */
#include <stdio.h>

#include "node/find/ssh_line.h"
#include "node/find/survey.h"

int main(void)
{
    AUTO(process_list_deinit) process_list processes = { 0 };
    AUTO(live_tasks_deinit) live_tasks tasks = { 0 };
    AUTO(survey_deinit) struct survey survey = { 0 };
    process_list_read(&processes);
    live_tasks_find(&processes, &tasks);
    survey_add_tasks(&survey, &tasks);
    VEC_EACH(process, &processes) {
        uint64_t contact = text_equal(process->name, "ssh") ? survey_contact(&process->command) : 0;
        const char *host = contact ? ssh_line_destination(&process->command, NULL) : NULL;
        if (host)
            survey_add_hop(&survey, contact, host);
    }

    AUTO(buffer_deinit) struct buffer text = { 0 };
    survey_put(&survey, &text);
    /* A login script may have left a line unfinished. */
    return printf("\n%s", buffer_text(&text)) < 0 || fflush(stdout) != 0 ? 2 : 0;
}
