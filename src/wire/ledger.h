#pragma once

#include "base/macros.h"

struct ledger {
    uint64_t unused;
};
