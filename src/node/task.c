#include "node/task.h"

#include <sys/socket.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"

/* The first row whose `rank` is set describes the task. One launcher often runs under another, as mpirun does
 * in a Slurm job, and then the outer one's variables are not the task's own. So the inner ones come first. */
static const struct launcher_variables {
    const char *rank, *size;
    const char *job[5]; /* the same for every task of a job, on every node */
} launchers[] = {
    { "OMPI_COMM_WORLD_RANK",
      "OMPI_COMM_WORLD_SIZE",
      { "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports" } },
    { "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", { "MPIRUN_ID", "MPIRUN_HOST" } },
    { "PALS_RANKID", "PMI_SIZE", { "PALS_APID" } },
    { "FLUX_TASK_RANK", "FLUX_JOB_SIZE", { "FLUX_JOB_ID" } },
    { "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", { "PMIX_NAMESPACE", "LSB_JOBID" } },
    { "ALPS_APP_PE", "PMI_SIZE", { "ALPS_APP_ID" } },
    { "PMI_RANK",
      "PMI_SIZE",
      { "PMI_JOBID", "PMI_KVSNAME", "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT" } },
    { "PMI_ID", "PMI_SIZE", { "PMI_PORT" } },
    { "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", { "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT" } },
    { "PMIX_RANK", "PMIX_SIZE", { "PMIX_NAMESPACE" } },
};

const char *task_variable(char *const environment[], const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

static bool read_number(char *const environment[], const char *variable, uint32_t *number)
{
    const char *text = task_variable(environment, variable);
    uint64_t value;
    if (!text || !text_to_u64(text, &value) || value > INT32_MAX)
        return false;
    *number = (uint32_t)value;
    return true;
}

/* Hydra puts no name for the job in the environment. Its proxy on each node has mpiexec's own address among
 * its arguments. */
static uint64_t hydra_job_id(pid_t proxy)
{
    AUTO(free) char *path = xasprintf("/proc/%d/cmdline", proxy);
    AUTO(buffer_deinit) struct buffer packed = { 0 };
    AUTO(words_deinit) words arguments = { 0 };
    struct error ignored;
    if (file_read(path, 1 << 20, &packed, &ignored))
        words_unpack(buffer_span(&packed), &arguments);
    for (size_t i = 1; i < arguments.count; i++)
        if (text_equal(arguments.items[i - 1], "--control-port"))
            return hash_bytes(HASH_START, arguments.items[i], strlen(arguments.items[i]));
    return 0;
}

static uint64_t job_id(const struct launcher_variables *launcher, char *const environment[], pid_t starter)
{
    uint64_t id = starter && text_starts_with(launcher->rank, "PMI_") ? hydra_job_id(starter) : 0;
    if (id)
        return id;
    for (size_t i = 0; i < ARRAY_LEN(launcher->job) && launcher->job[i]; i++) {
        const char *value = task_variable(environment, launcher->job[i]);
        if (value)
            id = hash_bytes(id ? id : HASH_START, value, strlen(value) + 1);
    }
    return id;
}

struct task_place task_place_of(char *const environment[], pid_t starter)
{
    struct task_place place = { 0 };
    for (const struct launcher_variables *launcher = launchers; launcher < launchers + ARRAY_LEN(launchers);
         launcher++) {
        if (!read_number(environment, launcher->rank, &place.rank))
            continue;
        /* A batch script has a SLURM_PROCID too, but is no step. */
        if (!read_number(environment, launcher->size, &place.size) &&
            text_equal(launcher->rank, "SLURM_PROCID"))
            continue;
        place.is_launched = true;
        place.job_id = job_id(launcher, environment, starter);
        return place;
    }
    return (struct task_place){ 0 };
}

struct task_place task_place_find(void)
{
    /* The other end of the PMI descriptor is the starter even if a script stands between. */
    struct ucred starter;
    socklen_t size = sizeof starter;
    uint32_t fd;
    if (!read_number(environ, "PMI_FD", &fd) ||
        getsockopt((int)fd, SOL_SOCKET, SO_PEERCRED, &starter, &size) != 0)
        starter.pid = getppid();
    return task_place_of(environ, starter.pid);
}

void task_forget_launcher(void)
{
    static const char *const prefixes[] = { "PMI_", "PMIX_", "OMPI_", "HYDRA_", "MPI_LOCAL", "PALS_", NULL };
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (!text_starts_with_one_of(*entry, prefixes))
            *kept++ = *entry;
    *kept = NULL;
}
