#include "overlay/key.h"

#include <string.h>
#include <zmq.h>

#include "base/cursor.h"

enum zap_frame {
    ZAP_VERSION,
    ZAP_REQUEST_ID,
    ZAP_DOMAIN,
    ZAP_ADDRESS,
    ZAP_IDENTITY,
    ZAP_MECHANISM,
    ZAP_CLIENT_KEY,
    ZAP_FRAMES,
};

struct zap_request {
    char frames[ZAP_FRAMES][64];
    size_t sizes[ZAP_FRAMES], count;
};

bool key_check_support(struct error *err)
{
    return zmq_has("curve") ||
           error_set(err, ERR_SYSTEM,
                     "this ZeroMQ library has no CURVE encryption; use one that was built with libsodium");
}

bool key_make(struct key *key, struct error *err)
{
    if (!key_check_support(err))
        return false;
    return zmq_curve_keypair(key->public_text, key->secret_text) == 0 ||
           error_from_errno(err, "cannot make a key");
}

static bool set_text(void *socket, int option, const char *text)
{
    return zmq_setsockopt(socket, option, text, strlen(text)) == 0;
}

bool key_secure_listener(const struct key *key, void *socket)
{
    return zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &(int){ 1 }, sizeof(int)) == 0 &&
           set_text(socket, ZMQ_CURVE_SECRETKEY, key->secret_text) &&
           set_text(socket, ZMQ_ZAP_DOMAIN, "sonde");
}

bool key_secure_caller(const struct key *key, void *socket)
{
    return set_text(socket, ZMQ_CURVE_SERVERKEY, key->public_text) &&
           set_text(socket, ZMQ_CURVE_PUBLICKEY, key->public_text) &&
           set_text(socket, ZMQ_CURVE_SECRETKEY, key->secret_text);
}

static bool receive_request(void *gate, struct zap_request *request)
{
    *request = (struct zap_request){ 0 };
    for (int more = 1; more; request->count++) {
        size_t at = min_u64(request->count, ZAP_FRAMES - 1);
        int size = zmq_recv(gate, request->frames[at], sizeof request->frames[at], ZMQ_DONTWAIT);
        if (size < 0 || zmq_getsockopt(gate, ZMQ_RCVMORE, &more, &(size_t){ sizeof more }) != 0)
            return false;
        request->sizes[at] = min_u64((size_t)size, sizeof request->frames[at]);
    }
    return true;
}

static bool frame_is(const struct zap_request *request, enum zap_frame frame, struct span bytes)
{
    return request->sizes[frame] == bytes.size && memcmp(request->frames[frame], bytes.data, bytes.size) == 0;
}

static bool admits(const struct key *key, const struct zap_request *request)
{
    uint8_t public_key[KEY_BYTES];
    return request->count == ZAP_FRAMES && frame_is(request, ZAP_MECHANISM, span_of("CURVE")) &&
           zmq_z85_decode(public_key, key->public_text) &&
           frame_is(request, ZAP_CLIENT_KEY, (struct span){ public_key, sizeof public_key });
}

void key_guard(const struct key *key, void *gate)
{
    struct zap_request request;
    while (receive_request(gate, &request)) {
        const struct span reply[] = {
            span_of("1.0"),
            { request.frames[ZAP_REQUEST_ID], request.sizes[ZAP_REQUEST_ID] },
            span_of(admits(key, &request) ? "200" : "400"),
            span_of(""), /* the status in words */
            span_of(""), /* the user */
            span_of(""), /* metadata */
        };
        for (size_t i = 0; i < ARRAY_LEN(reply); i++)
            zmq_send(gate, reply[i].data, reply[i].size, i + 1 < ARRAY_LEN(reply) ? ZMQ_SNDMORE : 0);
    }
}
