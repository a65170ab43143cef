/* Reaching a job's nodes: first to ask what runs there, then to start agents. */
#include <inttypes.h>

#include "base/file.h"
#include "base/intern.h"
#include "cli/attach.h"
#include "launch/capture.h"
#include "node/find/find.h"

enum {
    SURVEY_WITHIN_S = 45
};

static void add_slurm_route(struct hunt *hunt, const struct slurm_job *job)
{
    VEC_EACH(route, &hunt->routes)
        if (route->kind == ROUTE_SLURM && route->job.id == job->id)
            return;
    VEC_PUSH(&hunt->routes, (struct route){ .kind = ROUTE_SLURM, .job = *job });
}

void hunt_add_slurm_routes(struct hunt *hunt, const slurm_jobs *jobs)
{
    VEC_EACH(job, jobs)
        add_slurm_route(hunt, job);
}

void hunt_add_ssh_route(struct hunt *hunt, const char *host)
{
    VEC_EACH(route, &hunt->routes)
        if (route->kind == ROUTE_SSH && text_equal(route->host, host))
            return;
    VEC_PUSH(&hunt->routes, (struct route){ .kind = ROUTE_SSH, .host = xstrdup(host) });
}

/* `nodes` are Slurm's, and may be empty for all. */
static void add_prefix(const struct hunt *hunt, const struct route *route, const words *nodes, words *prefix)
{
    if (route->kind == ROUTE_SLURM)
        slurm_add_prefix(&route->job, nodes, prefix);
    if (route->kind != ROUTE_SSH)
        return;
    /* ssh keeps the first value that it is given for a setting. */
    words_add_all(prefix, (char *[]){ "ssh", "-T", "-x", "-oBatchMode=yes", "-oConnectTimeout=20",
                                      "-oServerAliveInterval=10", "-oClearAllForwardings=yes", NULL });
    VEC_EACH(option, &hunt->ssh_options)
        words_add(prefix, *option);
    words_add_all(prefix, (char *[]){ "--", route->host, NULL });
}

static void take_answer(struct hunt *hunt, struct route *route, const struct capture *answer)
{
    survey_parse(&route->survey, buffer_text(&answer->output));
    if (answer->failure.kind == ERR_NONE)
        return;
    if (route->kind == ROUTE_SSH)
        words_addf(&hunt->troubles, "cannot run sonde on %s: %s", route->host, answer->failure.text);
    else
        words_addf(&hunt->troubles, "cannot run sonde on the nodes of job %" PRIu64 ": %s", route->job.id,
                   answer->failure.text);
}

/* Asks the routes from `first` on, all at once. */
static void survey_from(struct hunt *hunt, size_t first, char *program)
{
    AUTO(free) char *quoted = words_quote((char *[]){ program, NULL });
    AUTO(free) struct capture *answers = xcalloc(hunt->routes.count, sizeof *answers);
    struct capture *answer = answers;
    struct route *begin = hunt->routes.items + first, *end = hunt->routes.items + hunt->routes.count;
    for (const struct route *route = begin; route < end; route++) {
        if (route->kind == ROUTE_HERE)
            continue;
        add_prefix(hunt, route, &(words){ 0 }, &answer->command);
        words_add(&answer++->command, route->kind == ROUTE_SSH ? quoted : program);
    }
    capture_run(answers, (size_t)(answer - answers), SURVEY_WITHIN_S);
    answer = answers;
    for (struct route *route = begin; route < end; route++) {
        if (route->kind == ROUTE_HERE)
            continue;
        take_answer(hunt, route, answer);
        capture_deinit(answer++);
    }
}

/* A launcher with many nodes has its daemons start one another. */
static void follow_hops(struct hunt *hunt, size_t route)
{
    const struct survey survey =
        hunt->routes.items[route].survey; /* a copy, as routes move when one is added */
    VEC_EACH(hop, &survey.hops)
        if (numbers_have(&hunt->contacts, hop->contact))
            hunt_add_ssh_route(hunt, hop->host);
}

bool hunt_survey(struct hunt *hunt, struct error *err)
{
    AUTO(free) char *program = file_find_installed(CLI_DEPTH, "libexec/sonde/sonde-survey", err);
    if (!program)
        return false;
    for (size_t asked = 0; asked < hunt->routes.count;) {
        survey_from(hunt, asked, program);
        for (size_t end = hunt->routes.count; asked < end; asked++)
            follow_hops(hunt, asked);
    }
    return true;
}

/* `served` has the hosts that get an agent already: two routes may lead to one. Counts the new ranks. */
static uint64_t add_start(const struct hunt *hunt, const struct route *route, uint64_t job_id,
                          struct intern *served, struct agent_launch *launch)
{
    AUTO(words_deinit) words nodes = { 0 };
    uint64_t ranks = 0;
    VEC_EACH(part, &route->survey.parts) {
        bool is_new = false;
        if (part->job_id == job_id)
            intern_add(served, span_of(part->host), &is_new);
        if (!is_new)
            continue;
        words_add(&nodes, part->slurm_node);
        ranks += part->ranks;
    }
    if (!ranks)
        return 0;
    struct agent_start start = { .needs_quoting = route->kind == ROUTE_SSH };
    add_prefix(hunt, route, &nodes, &start.prefix);
    find_search_job(&start.search, job_id);
    VEC_PUSH(&launch->starts, start);
    return ranks;
}

uint64_t hunt_add_starts(const struct hunt *hunt, uint64_t job_id, struct agent_launch *launch)
{
    AUTO(intern_deinit) struct intern served = { 0 };
    uint64_t ranks = 0;
    VEC_EACH(route, &hunt->routes)
        ranks += add_start(hunt, route, job_id, &served, launch);
    return ranks;
}
