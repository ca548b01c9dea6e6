#include "master/view/web/guard.h"

#include <string.h>

/* Another name that leads here is a foreign site's (DNS rebinding). Any port will do, for an ssh tunnel. */
static bool is_this_machine(const char *host)
{
    size_t length = strcspn(host, ":");
    const char *port = host + length + (host[length] == ':');
    return length == strlen("127.0.0.1") && port[strspn(port, "0123456789")] == '\0' &&
           (strncmp(host, "127.0.0.1", length) == 0 || strncasecmp(host, "localhost", length) == 0);
}

static bool is_origin_of(const char *origin, const char *host)
{
    return strncmp(origin, "http://", strlen("http://")) == 0 &&
           strcasecmp(origin + strlen("http://"), host) == 0;
}

/* Takes the same time wherever they differ. */
static bool is_secret(const struct secret *secret, const char *token)
{
    if (strlen(token) != strlen(secret->text))
        return false;
    volatile unsigned difference = 0;
    for (size_t i = 0; token[i] != '\0'; i++)
        difference |= (unsigned char)(token[i] ^ secret->text[i]);
    return difference == 0;
}

const char *guard_refusal(const struct secret *secret, const char *host, const char *origin,
                          const char *token)
{
    if (host == NULL || !is_this_machine(host))
        return "The dashboard answers only as 127.0.0.1 or localhost.";
    if (origin != NULL && !is_origin_of(origin, host))
        return "The dashboard answers no other site.";
    if (token == NULL || !is_secret(secret, token))
        return "Open the whole address that `steadmd view` printed, with its token.";
    return NULL;
}
