/* Where an end listens, as JSON: {"host": TEXT, "port": N, "addresses": ["10.0.0.1", ...]}. */
#pragma once

#include "base/json.h"

enum {
    MOST_ADDRESSES = 32
};

/* For a listener on every interface of this host. The caller owns it. */
json_t *contact_of_this_host(unsigned port);

/* Adds ZeroMQ's name for each address of `contact` that may lead to it from the host of `own`. */
void contact_endpoints(const json_t *contact, const json_t *own, words *endpoints);
