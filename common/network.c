#include "common/network.h"

#include <sys/socket.h>
#include <unistd.h>

enum { ANY_PORT = 9 };

bool address_toward(struct in_addr other, struct in_addr *own)
{
    struct sockaddr_in far = {.sin_family = AF_INET, .sin_port = htons(ANY_PORT), .sin_addr = other},
                       near = {0};
    int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    bool found = connect(probe, (struct sockaddr *)&far, sizeof far) == 0 &&
                 getsockname(probe, (struct sockaddr *)&near, &(socklen_t){sizeof near}) == 0;
    close(probe);
    if (found)
        *own = near.sin_addr;
    return found;
}

bool is_own_address(struct in_addr address)
{
    struct in_addr own;
    return is_loopback(address) || (address_toward(address, &own) && own.s_addr == address.s_addr);
}
