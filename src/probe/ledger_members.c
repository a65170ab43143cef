/* Communicators' members, as runs of world ranks. Equal lists are stored once, and none is ever removed. */
#include "base/hash.h"
#include "probe/ledger_parts.h"

enum {
    CHUNK = 256,
    MOST_GROUPS = 4096
};

static struct {
    int (*comm_group)(word comm, word *group);
    int (*comm_remote_group)(word comm, word *group);
    int (*translate)(word group, int count, const int *ranks, word other, int *other_ranks);
    int (*free)(word *group);
} mpi;

static word world_group;
static uint32_t runs_used, group_count;
static struct {
    uint64_t hash;
    struct ledger_group group;
} groups[MOST_GROUPS];

bool members_init(void)
{
    return (mpi.comm_group = mpi_library_symbol("PMPI_Comm_group")) &&
           (mpi.comm_remote_group = mpi_library_symbol("PMPI_Comm_remote_group")) &&
           (mpi.translate = mpi_library_symbol("PMPI_Group_translate_ranks")) &&
           (mpi.free = mpi_library_symbol("PMPI_Group_free"));
}

static bool extends(struct ledger_run *run, int32_t member)
{
    if (run->count == 1)
        run->step = member - run->first;
    return member == run->first + (int64_t)run->step * run->count;
}

static bool append(struct ledger_group *group, int32_t member)
{
    struct ledger_run *runs = the_ledger()->runs;
    uint32_t end = group->first_run + group->run_count;
    if (group->run_count && extends(&runs[end - 1], member)) {
        runs[end - 1].count++;
    } else if (end < LEDGER_RUNS) {
        runs[end] = (struct ledger_run){ .start = group->size, .count = 1, .first = member, .step = 1 };
        group->run_count++;
    } else {
        return false;
    }
    group->size++;
    return true;
}

static bool append_members(struct ledger_group *group, word handle, int size)
{
    static int ranks[CHUNK], members[CHUNK];
    for (int done = 0; done < size; done += CHUNK) {
        int count = size - done < CHUNK ? size - done : CHUNK;
        for (int i = 0; i < count; i++)
            ranks[i] = done + i;
        if (mpi.translate(handle, count, ranks, world_group, members) != 0)
            return false;
        for (int i = 0; i < count; i++)
            if (members[i] < 0 || !append(group, members[i]))
                return false;
    }
    return true;
}

static bool read_members(word comm, bool is_remote, struct ledger_group *group)
{
    int size;
    if ((is_remote ? mpi_library.comm_remote_size : mpi_library.comm_size)(comm, &size) != 0)
        return false;
    /* Open MPI takes time in proportion to the product of the sizes to translate. */
    if (comm == mpi_library.comm_world) {
        bool is_read = true;
        for (int rank = 0; rank < size; rank++)
            is_read &= append(group, rank);
        return is_read;
    }
    /* A handle that is an int fills the low half of the word. */
    word handle = world_group = 0;
    if (mpi.comm_group(mpi_library.comm_world, &world_group) != 0)
        return false;
    bool is_read = (is_remote ? mpi.comm_remote_group : mpi.comm_group)(comm, &handle) == 0 &&
                   append_members(group, handle, size);
    if (handle)
        mpi.free(&handle);
    mpi.free(&world_group);
    return is_read;
}

bool members_read(word comm, bool is_remote, struct ledger_group *group, uint64_t *hash)
{
    *group = (struct ledger_group){ .first_run = runs_used };
    if (!read_members(comm, is_remote, group))
        return false;
    *hash =
        hash_bytes(HASH_START, &the_ledger()->runs[runs_used], group->run_count * sizeof(struct ledger_run));
    for (uint32_t i = 0; i < group_count; i++) {
        if (groups[i].hash == *hash) {
            *group = groups[i].group;
            return true;
        }
    }
    if (group_count < MOST_GROUPS) {
        groups[group_count].hash = *hash;
        groups[group_count++].group = *group;
    }
    runs_used += group->run_count;
    return true;
}

int32_t members_at(const struct ledger_group *group, uint32_t rank)
{
    const struct ledger_run *run = &the_ledger()->runs[group->first_run];
    for (uint32_t count = group->run_count; count > 1; count -= count / 2)
        if (run[count / 2].start <= rank)
            run += count / 2;
    return run->first + run->step * (int32_t)(rank - run->start);
}
