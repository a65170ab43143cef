/* A debugging run's text report. */
#include "output/forms.h"
#include "output/wording.h"

void debrief_summary(const struct debrief *debrief, struct buffer *out)
{
    AUTO(free) char *verdict = wording_verdict(debrief);
    put_paragraph(out, "", verdict);
    VEC_EACH(note, &debrief->run->notes)
        put_paragraph(out, "Note: ", *note);
}

bool debrief_as_text(const struct debrief *debrief, const struct report_options *options, struct buffer *out,
                     struct error *err)
{
    (void)options, (void)err;
    debrief_summary(debrief, out);
    return true;
}
