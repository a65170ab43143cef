/* The requests that a call is given, and the statuses that it gives back. MPI changes the handles, so they
 * are looked up before the call. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "probe/ledger_parts.h"

enum {
    FIRST_CAPACITY = 64
};

static word request_null;

void requests_init(void)
{
    request_null = mpi_library_handle(mpi_library.abi->request_null);
}

static size_t request_count(const struct mpi_role *role, const word *args)
{
    if (role->requests == MPI_REQUESTS_ONE)
        return args[0] != 0;
    return role->requests && args[1] && (int)args[0] > 0 ? (size_t)(int)args[0] : 0;
}

static word request_at(const struct mpi_role *role, const word *args, size_t index)
{
    if (role->requests != MPI_REQUESTS_ONE)
        return mpi_handle_at(args[1], index);
    return role->action == MPI_ACTION_PEEK ? handle_in(args[0]) : mpi_handle_at(args[0], 0);
}

static bool make_room(struct followed_call *call, size_t count)
{
    if (count <= call->capacity)
        return true;
    int saved_errno = errno;
    size_t each = sizeof(struct held) + mpi_library.abi->status_size;
    if (call->held)
        munmap(call->held, call->capacity * each);
    call->held = probe_map((2 * count + FIRST_CAPACITY) * each);
    call->capacity = call->held ? 2 * count + FIRST_CAPACITY : 0;
    errno = saved_errno;
    return call->held;
}

void statuses_ask(struct followed_call *call)
{
    if (last_argument(call) != mpi_library.abi->status_ignore || !make_room(call, 1))
        return;
    memcpy(call->own_args, call->args, call->function->arg_count * sizeof(word));
    call->own_args[call->function->arg_count - 1] = (word)(call->held + call->capacity);
    call->args = call->own_args;
}

const void *statuses_at(const struct followed_call *call, size_t index)
{
    word statuses = last_argument(call);
    if (statuses == mpi_library.abi->status_ignore)
        return NULL;
    return (const char *)statuses + index * mpi_library.abi->status_size;
}

void requests_hold(struct followed_call *call)
{
    const struct mpi_role *role = &call->function->role;
    size_t count = request_count(role, call->args);
    bool is_wait = role->action == MPI_ACTION_COMPLETE || role->action == MPI_ACTION_PEEK;
    bool has_unknown = !is_wait, needs_statuses = false;
    if (!make_room(call, count)) {
        ledger_give_up();
        return;
    }
    for (size_t i = 0; i < count; i++) {
        word request = request_at(role, call->args, i);
        struct ledger_operation *operation = request == request_null ? NULL : operation_of_request(request);
        call->held[i] = (struct held){ operation, operation ? operation->begun : 0 };
        has_unknown |= !operation && request != request_null;
        if (operation && operation->is_active && is_wait) {
            operation->wait = LOAD(call->shared->wait);
            call->has_requests = true;
            needs_statuses |= operation_needs_status(operation);
        }
    }
    call->held_count = count;
    call->has_requests |= has_unknown;
    call->shared->has_unknown = has_unknown;
    call->shared->needs_any = role->requests == MPI_REQUESTS_ANY || role->requests == MPI_REQUESTS_SOME;
    if (needs_statuses && role->action == MPI_ACTION_COMPLETE)
        statuses_ask(call);
}

static struct ledger_operation *held_at(const struct followed_call *call, size_t index)
{
    const struct held *held = index < call->held_count ? &call->held[index] : NULL;
    struct ledger_operation *operation = held ? held->operation : NULL;
    return operation && operation->kind && operation->begun == held->begun ? operation : NULL;
}

static void finish_held(const struct followed_call *call, size_t index, size_t status)
{
    struct ledger_operation *operation = held_at(call, index);
    if (operation && operation->is_active)
        operation_finish(operation, statuses_at(call, status));
}

/* MPI_UNDEFINED is negative, and so is beyond every index. */
void requests_finish(const struct followed_call *call)
{
    enum mpi_requests which = call->function->role.requests;
    if (which == MPI_REQUESTS_ANY)
        finish_held(call, (size_t) * (const int *)call->args[2], 0);
    else if (which == MPI_REQUESTS_SOME)
        for (int i = 0; i < *(const int *)call->args[2]; i++)
            finish_held(call, (size_t)((const int *)call->args[3])[i], (size_t)i);
    else
        for (size_t i = 0; i < call->held_count; i++)
            finish_held(call, i, i);
}

void requests_change(const struct followed_call *call)
{
    enum mpi_action action = call->function->role.action;
    for (size_t i = 0; i < call->held_count; i++) {
        struct ledger_operation *operation = held_at(call, i);
        if (operation && action == MPI_ACTION_START)
            operation_start(operation, call);
        else if (operation && action == MPI_ACTION_FREE_REQUEST)
            operation_disown(operation);
        else if (operation && action == MPI_ACTION_CANCEL && operation->is_active)
            operation_cancel(operation);
    }
}

void requests_lose_held(const struct followed_call *call)
{
    for (size_t i = 0; i < call->held_count; i++)
        if (held_at(call, i))
            comm_of(held_at(call, i))->is_lost = true;
}

void requests_lose(const struct mpi_role *role, const word *args)
{
    for (size_t i = 0; i < request_count(role, args); i++) {
        const struct ledger_operation *operation = operation_of_request(request_at(role, args, i));
        if (operation)
            comm_of(operation)->is_lost = true;
    }
}
