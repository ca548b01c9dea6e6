#include "worker/team/board.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/memory.h"

struct shared {
    uint64_t cookie;
    struct slot slots[BOARD_SLOTS];
};

struct board {
    int file;
    struct shared *shared;
};

/* A multiple of every page size. */
enum { GRANULE = 64 << 10 };

static size_t rounded(size_t size)
{
    return (size + GRANULE - 1) / GRANULE * GRANULE;
}

/* Rings among the first n slots come first, so that the file grows only with the slots in use. */
static off_t ring_offset(int from, int to)
{
    off_t index = from > to ? (off_t)from * from + to : (off_t)to * to + to + from;
    return (off_t)rounded(sizeof(struct shared)) + index * (off_t)rounded(sizeof(struct ring));
}

static void *map(int file, off_t offset, size_t size)
{
    /* Unlike ftruncate, this never shortens the file under another process. */
    void *memory = MAP_FAILED;
    if (fallocate(file, 0, offset + (off_t)size - 1, 1) == 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
    if (memory == MAP_FAILED)
        fatal("cannot map shared memory: %s", strerror(errno));
    return memory;
}

static struct board *board_of(int file)
{
    struct board *board = allocate(1, sizeof *board);
    board->file = file;
    board->shared = map(file, 0, sizeof *board->shared);
    return board;
}

struct board *board_create(struct error *err)
{
    uint64_t cookie = 0;
    int file =
        getrandom(&cookie, sizeof cookie, 0) == sizeof cookie ? memfd_create("steadmd", MFD_CLOEXEC) : -1;
    if (file < 0) {
        error_system(err, "cannot create shared memory");
        return NULL;
    }
    struct board *board = board_of(file);
    board->shared->cookie = cookie;
    return board;
}

char *board_address(const struct board *board)
{
    return text_new("%" PRIx64 "/proc/%d/fd/%d", board->shared->cookie, getpid(), board->file);
}

struct board *board_attach(const char *address, struct error *err)
{
    char *path = NULL;
    uint64_t cookie = strtoull(address, &path, 16), found = 0;
    int file = open(path, O_RDWR | O_CLOEXEC);
    /* The cookie shows that the process id still means the sentinel. */
    if (file >= 0 && pread(file, &found, sizeof found, 0) == sizeof found && found == cookie)
        return board_of(file);
    error_system(err, "cannot open the sentinel's shared memory at %s", path);
    if (file >= 0)
        close(file);
    return NULL;
}

void board_free(struct board *board)
{
    munmap(board->shared, sizeof *board->shared);
    close(board->file);
    free(board);
}

struct slot *board_slot(const struct board *board, int slot)
{
    REQUIRE(slot >= 0 && slot < BOARD_SLOTS);
    return &board->shared->slots[slot];
}

struct ring *board_ring(const struct board *board, int from, int to)
{
    return map(board->file, ring_offset(from, to), sizeof(struct ring));
}

void board_release_ring(struct ring *ring)
{
    if (ring != NULL)
        munmap(ring, sizeof *ring);
}

static struct sockaddr_un bell_address(const struct board *board, int slot)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "steadmd-%" PRIx64 "-%d",
             board->shared->cookie, slot);
    return address;
}

int board_open_bell(const struct board *board, int slot)
{
    struct sockaddr_un address = bell_address(board, slot);
    int bell = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bell < 0 || bind(bell, (struct sockaddr *)&address, sizeof address) != 0)
        fatal("cannot open a local socket: %s", strerror(errno));
    return bell;
}

void board_ring_bell(const struct board *board, int own_bell, int slot)
{
    struct sockaddr_un address = bell_address(board, slot);
    /* It fails if the bell is ringing already or its owner is dead, and neither needs more. */
    sendto(own_bell, "", 1, 0, (struct sockaddr *)&address, sizeof address);
}

void board_silence_bell(int bell)
{
    char ignored;
    while (recv(bell, &ignored, 1, 0) > 0)
        continue;
}
