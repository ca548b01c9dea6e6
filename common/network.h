/* Which addresses are this machine's. PVM knows only IPv4. Neither function sends anything. */
#ifndef COMMON_NETWORK_H
#define COMMON_NETWORK_H

#include <netinet/in.h>

static inline bool is_loopback(struct in_addr address)
{
    return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool is_own_address(struct in_addr address);
/* The address that packets to `other` would come from. False if there is no route. */
bool address_toward(struct in_addr other, struct in_addr *own);

#endif
