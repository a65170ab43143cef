/* From the calls on a stack to the frames that a reader sees. */
#pragma once

#include "node/target/calls.h"
#include "node/target/stacks.h"

/* Appends to the stack's frames and addresses. */
void fold_calls(const calls *list, bool is_complete, const struct space *space, struct stack *stack);
