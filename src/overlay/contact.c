#include "overlay/contact.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include "base/file.h"

/* The same for all who share this kernel and this network namespace. */
static json_t *host_identity(void)
{
    AUTO(buffer_deinit) struct buffer boot = { 0 };
    struct error ignored;
    struct stat network;
    if (!file_read("/proc/sys/kernel/random/boot_id", 64, &boot, &ignored) ||
        stat("/proc/self/ns/net", &network) != 0)
        return json_null();
    return json_of_format("%.36s/%ju", buffer_text(&boot), (uintmax_t)network.st_ino);
}

static bool format_address(const struct sockaddr *address, char text[INET6_ADDRSTRLEN])
{
    if (address->sa_family == AF_INET)
        return inet_ntop(AF_INET, &((const struct sockaddr_in *)address)->sin_addr, text, INET6_ADDRSTRLEN);
    if (address->sa_family != AF_INET6)
        return false;
    /* A link-local address means nothing without the name of the caller's interface. */
    const struct in6_addr *six = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return !IN6_IS_ADDR_LINKLOCAL(six) && !IN6_IS_ADDR_LOOPBACK(six) &&
           inet_ntop(AF_INET6, six, text, INET6_ADDRSTRLEN);
}

json_t *contact_of_this_host(unsigned port)
{
    json_t *addresses = json_array();
    struct ifaddrs *all;
    if (getifaddrs(&all) == 0) {
        char text[INET6_ADDRSTRLEN];
        for (const struct ifaddrs *one = all; one; one = one->ifa_next)
            if (one->ifa_addr && (one->ifa_flags & IFF_UP) && format_address(one->ifa_addr, text))
                json_array_append_new(addresses, json_string(text));
        freeifaddrs(all);
    }
    if (json_array_size(addresses) == 0)
        json_array_append_new(addresses, json_string("127.0.0.1"));
    return json_pack("{s:o, s:i, s:o}", "host", host_identity(), "port", (int)port, "addresses", addresses);
}

/* Another host's loopback or container bridge would lead back to this one. The port there may well be a
 * rank's, and MPI libraries take strange callers badly. */
static bool leads_astray(const json_t *address, const json_t *contact, const json_t *own)
{
    const char *here = json_text_at(own, "host"), *there = json_text_at(contact, "host");
    if (!here || !there || text_equal(here, there))
        return false;
    JSON_EACH(mine, json_object_get(own, "addresses")) {
        if (json_equal(mine, address))
            return true;
    }
    return false;
}

void contact_endpoints(const json_t *contact, const json_t *own, words *endpoints)
{
    int64_t port = json_integer_at(contact, "port");
    if (port < 1 || port > UINT16_MAX)
        return;
    JSON_EACH(address, json_object_get(contact, "addresses")) {
        const char *text = json_string_value(address);
        struct in6_addr parsed;
        if (!text || endpoints->count == MOST_ADDRESSES || leads_astray(address, contact, own))
            continue;
        if (inet_pton(AF_INET, text, &parsed) == 1)
            words_addf(endpoints, "tcp://%s:%d", text, (int)port);
        else if (inet_pton(AF_INET6, text, &parsed) == 1)
            words_addf(endpoints, "tcp://[%s]:%d", text, (int)port);
    }
}
