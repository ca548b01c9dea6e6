#include "master/view/web/guard.h"

#include <string.h>

#include "common/memory.h"
#include "master/control/fields.h"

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

/* `add-host` takes no hostfile line here, since a line can name a program to run. */
bool guard_allows_command(const json_t *asked)
{
    static const struct {
        const char *command, *fields[2];
    } buttons[] = {{"stop", {NULL}},
                   {"add-host", {NULL}},
                   {"drain", {"host"}},
                   {"inject", {"fault"}},
                   {"migrate", {"task", "host"}}};
    for (size_t i = 0; i < COUNT_OF(buttons); i++) {
        if (!text_is(asked, "command", buttons[i].command))
            continue;
        size_t count = 0;
        for (; count < COUNT_OF(buttons[i].fields) && buttons[i].fields[count] != NULL; count++)
            if (json_object_get(asked, buttons[i].fields[count]) == NULL)
                return false;
        return json_object_size(asked) == count + 1;
    }
    return false;
}
