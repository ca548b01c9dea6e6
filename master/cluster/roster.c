/* Which hosts there are, which of them are on this machine, and the address that the first one listens on. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/network.h"
#include "master/cluster/internal.h"
#include "master/cluster/shell.h"

/* On 127.0.0.1 itself, pvmd refuses to add hosts. */
static const uint32_t PRIVATE_ADDRESS = 0x7f000101;

struct place {
    bool is_known, is_local;
    struct in_addr address;
};

int cluster_host_count(const struct cluster *cluster)
{
    return cluster->host_count;
}

const struct host_entry *cluster_host(const struct cluster *cluster, int host)
{
    REQUIRE(host >= 0 && host < cluster->host_count);
    return &cluster->hosts[host]->entry;
}

bool cluster_can_add_local_host(const struct cluster *cluster)
{
    return !cluster->options.attach && cluster->host_count < MAX_HOSTS;
}

static int host_named(const struct cluster *cluster, const char *name)
{
    for (int number = 0; number < cluster->host_count; number++)
        if (strcmp(cluster->hosts[number]->entry.name, name) == 0)
            return number;
    return -1;
}

static int append(struct cluster *cluster, const struct host_entry *entry, bool is_local, struct error *err)
{
    if (cluster->host_count == MAX_HOSTS) {
        error_set(err, "a run can have at most %d hosts, the master's among them", MAX_HOSTS);
        return -1;
    }
    struct host *host = allocate(1, sizeof *host);
    *host = (struct host){
        .cluster = cluster, .number = cluster->host_count, .entry = *entry, .is_local = is_local};
    cluster->hosts[cluster->host_count] = host;
    return cluster->host_count++;
}

static bool names(const struct hostfile *file, const char *name)
{
    for (int i = 0; i < file->count; i++)
        if (strcmp(file->hosts[i].name, name) == 0)
            return true;
    return false;
}

static int append_local_host(struct cluster *cluster, const struct hostfile *to_come, struct error *err)
{
    struct host_entry entry = {.speed = DEFAULT_SPEED};
    int number = 0;
    do
        snprintf(entry.name, sizeof entry.name, "host%d", number++);
    while (host_named(cluster, entry.name) >= 0 || names(to_come, entry.name));
    return append(cluster, &entry, true, err);
}

static bool is_own_name(const char *name)
{
    char own[HOST_TEXT_SIZE] = "";
    return gethostname(own, sizeof own - 1) == 0 && strcasecmp(own, name) == 0;
}

static struct place place_of(const struct host_entry *entry)
{
    struct place place = {0};
    place.is_known = shell_address_of(entry, &place.address);
    if (place.is_known)
        place.is_local = is_own_address(place.address);
    else
        place.is_local = entry->address[0] == '\0' && is_own_name(entry->name);
    return place;
}

/* An address that the hostfile gives this machine, or else the one that leads to the other hosts. With no
 * other host, it stays on loopback. */
static void choose_address(struct cluster *cluster, const struct place *places, int count)
{
    for (int i = 0; i < count; i++) {
        if (places[i].is_known && places[i].is_local && !is_loopback(places[i].address)) {
            cluster->address = places[i].address;
            return;
        }
    }
    for (int i = 0; i < count; i++)
        if (places[i].is_known && !places[i].is_local && address_toward(places[i].address, &cluster->address))
            return;
}

void choose_listening_address(struct cluster *cluster)
{
    cluster->listens_on.s_addr =
        is_own_address(cluster->address) ? cluster->address.s_addr : htonl(PRIVATE_ADDRESS);
}

static bool learn_hostfile(struct cluster *cluster, struct error *err)
{
    struct hostfile file = {0};
    if (!hostfile_read(cluster->options.hostfile, &file, err))
        return false;
    struct place places[MAX_HOSTS];
    int first = -1;
    for (int i = 0; i < file.count; i++) {
        places[i] = place_of(&file.hosts[i]);
        if (first < 0 && places[i].is_local && !file.hosts[i].deferred)
            first = i;
    }
    choose_address(cluster, places, file.count);
    bool ok = (first >= 0 ? append(cluster, &file.hosts[first], true, err)
                          : append_local_host(cluster, &file, err)) == 0;
    for (int i = 0; ok && i < file.count; i++)
        ok = i == first || append(cluster, &file.hosts[i], places[i].is_local, err) >= 0;
    hostfile_free(&file);
    return ok;
}

static bool learn_users_hosts(struct cluster *cluster, struct error *err)
{
    if (!join_pvm(cluster, NULL, err))
        return error_set(err,
                         "--attach finds no PVM of yours on this machine; start one with `pvm`, or leave out "
                         "--attach");
    struct pvm_host *known = NULL;
    int count = transport_hosts(&known), own = transport_host_of(cluster->tid);
    bool ok = count > 0 || error_set(err, "your PVM daemon does not answer");
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; ok && i < count; i++) {
            if ((known[i].tid == own) != (pass == 0))
                continue;
            struct host_entry entry = {.speed = known[i].speed};
            snprintf(entry.name, sizeof entry.name, "%s", known[i].name);
            ok = append(cluster, &entry, pass == 0, err) >= 0;
        }
    }
    free(known);
    return ok;
}

bool learn_first_hosts(struct cluster *cluster, struct error *err)
{
    const struct cluster_options *options = &cluster->options;
    cluster->address.s_addr = htonl(PRIVATE_ADDRESS);
    if (options->attach)
        return learn_users_hosts(cluster, err);
    if (options->hostfile != NULL)
        return learn_hostfile(cluster, err);
    while (cluster->host_count == 0 || cluster->host_count < options->local_hosts)
        if (append_local_host(cluster, &(struct hostfile){0}, err) < 0)
            return false;
    return true;
}

/* A bare name means the host as it is known, unless that came from a command and has never worked. */
static bool is_corrected_by(const struct host *host, const struct host_entry *entry)
{
    bool has_options = entry->address[0] != '\0' || entry->login[0] != '\0' || entry->daemon[0] != '\0' ||
                       entry->program_path[0] != '\0' || entry->speed != DEFAULT_SPEED;
    return host->number > 0 && host->stage != STAGE_UP && (has_options || host->is_unproven);
}

int cluster_learn_host(struct cluster *cluster, const char *line, struct error *err)
{
    if (line == NULL && cluster->options.attach) {
        error_set(err, "a run with --attach cannot add local hosts; give a hostfile line");
        return -1;
    }
    if (line == NULL)
        return append_local_host(cluster, &(struct hostfile){0}, err);
    struct host_entry entry;
    if (!hostfile_parse_line(line, &entry, err))
        return -1;
    int number = host_named(cluster, entry.name);
    if (number >= 0 && !is_corrected_by(cluster->hosts[number], &entry))
        return number;
    bool is_local = !cluster->options.attach && place_of(&entry).is_local;
    if (!is_local && !cluster->options.attach && is_loopback(cluster->address)) {
        error_set(
            err,
            "this run listens on loopback only, so it cannot reach %s; stop it, and run it again with a "
            "--hostfile that names that host",
            entry.name);
        return -1;
    }
    if (number < 0)
        number = append(cluster, &entry, is_local, err);
    if (number >= 0) {
        cluster->hosts[number]->entry = entry;
        cluster->hosts[number]->is_local = is_local;
        cluster->hosts[number]->is_unproven = true;
    }
    return number;
}
