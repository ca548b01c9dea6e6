/* Where the control socket is. */
#ifndef MASTER_CONTROL_ADDRESS_H
#define MASTER_CONTROL_ADDRESS_H

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "master/control/server.h"

static inline int open_folder(const char *folder)
{
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* An address holds 107 bytes, so a longer path goes through the open folder. */
static inline struct sockaddr_un control_address(const char *folder, int opened)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (snprintf(address.sun_path, sizeof address.sun_path, "%s/" SOCKET_FILE, folder) >=
        (int)sizeof address.sun_path)
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_FILE, opened);
    return address;
}

#endif
