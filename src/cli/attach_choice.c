/* Which job the user means, when several run side by side. */
#include <inttypes.h>

#include "cli/attach.h"

enum {
    MOST_OTHERS_NAMED = 5
};

/* A job, by the part that made it a candidate. */
struct candidate {
    const struct job_part *part;
    uint64_t step; /* any that it has ranks in, or SURVEY_NO_STEP */
    uint64_t age_ms;
    bool has_mpi;
};

typedef VEC(struct candidate) candidates;

static void candidates_guard(candidates *list)
{
    VEC_FREE(list);
}

static bool is_wanted(const struct hunt *hunt, const struct job_part *part)
{
    VEC_EACH(step, &hunt->steps)
        if (step->job == part->slurm_job && (step->step == SURVEY_NO_STEP || step->step == part->slurm_step))
            return true;
    return numbers_have(&hunt->job_ids, part->job_id) || numbers_have(&hunt->contacts, part->contact);
}

static void add_part(candidates *list, const struct job_part *part)
{
    struct candidate *job = NULL;
    VEC_EACH(known, list)
        if (known->part->job_id == part->job_id)
            job = known;
    if (!job)
        job = VEC_PUSH(list, (struct candidate){ .part = part, .step = SURVEY_NO_STEP });
    job->step = min_u64(job->step, part->slurm_step);
    job->age_ms = max_u64(job->age_ms, part->age_ms);
    job->has_mpi = job->has_mpi || part->has_mpi;
}

/* A step beside an MPI program, such as a monitor, is seldom what is meant. Nor is what the batch script
 * itself does while its steps run. */
static int merit(const struct candidate *job)
{
    return job->has_mpi ? 2 : job->step != SURVEY_NO_STEP || job->part->size != 1;
}

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return merit(a) != merit(b) ? COMPARE(merit(b), merit(a)) : COMPARE(a->age_ms, b->age_ms);
}

static void put_candidate(struct buffer *text, const struct candidate *job)
{
    buffer_puts(text, job->part->program);
    if (job->step != SURVEY_NO_STEP)
        buffer_printf(text, " (step %" PRIu64 ".%" PRIu64 ")", job->part->slurm_job, job->step);
}

static void tell_of_others(const struct hunt *hunt, const candidates *list)
{
    size_t others = 0;
    while (others + 1 < list->count && merit(&list->items[others + 1]) > 0)
        others++;
    if (!others)
        return;
    AUTO(buffer_deinit) struct buffer text = { 0 };
    buffer_printf(&text, "%s runs several programs; attaching to the newest%s, ", hunt->subject,
                  merit(&list->items[0]) > merit(&list->items[others]) ? " with MPI" : "");
    put_candidate(&text, &list->items[0]);
    for (size_t i = 1; i <= min_u64(others, MOST_OTHERS_NAMED); i++) {
        buffer_puts(&text, i == 1 ? "\n  Also running: " : ", ");
        put_candidate(&text, &list->items[i]);
    }
    if (others > MOST_OTHERS_NAMED)
        buffer_printf(&text, " and %zu more", others - MOST_OTHERS_NAMED);
    say("%s. Choose one with --job ID.STEP, or with --pid and its own launcher", text.data);
}

const struct job_part *hunt_choose(const struct hunt *hunt, bool is_quiet, struct error *err)
{
    AUTO(candidates) candidates list = { 0 };
    VEC_EACH(route, &hunt->routes)
        VEC_EACH(part, &route->survey.parts)
            if (is_wanted(hunt, part))
                add_part(&list, part);
    if (!list.count) {
        error_set(err, ERR_GONE, "found no ranks of %s%s", hunt->subject,
                  hunt->troubles.count
                      ? ""
                      : ": its program has not started, has ended, forbids inspection, or runs on "
                        "nodes that were reached through neither Slurm nor a lasting ssh");
        return NULL;
    }
    VEC_SORT(&list, compare_candidates);
    if (!is_quiet)
        tell_of_others(hunt, &list);
    return list.items[0].part;
}
