/* The run's CURVE key pair. Both ends of every link hold the same one. */
#pragma once

#include "base/error.h"

enum {
    KEY_BYTES = 32,
    KEY_LETTERS = 40, /* in Z85 */
};

struct key {
    char public_text[KEY_LETTERS + 1], secret_text[KEY_LETTERS + 1];
};

/* Fails if this ZeroMQ cannot encrypt. */
MUST_USE bool key_check_support(struct error *err);
MUST_USE bool key_make(struct key *key, struct error *err);

/* These give a socket its part in the handshake. On failure errno says why. */
MUST_USE bool key_secure_listener(const struct key *key, void *socket);
MUST_USE bool key_secure_caller(const struct key *key, void *socket);

/* Answers the requests that wait at `gate`, a ZAP socket (ZeroMQ RFC 27). Only callers that have proved
 * `key` are admitted. CURVE alone would admit any caller that knows the listener's public key. */
void key_guard(const struct key *key, void *gate);
