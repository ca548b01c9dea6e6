/* A host's start.
 *
 * PVM adds one host at a time, so the slow and doubtful part comes first: the keepers start side by side,
 * over ssh where need be, and PVM hears of a host only once its keeper is ready to run the daemon. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/network.h"
#include "master/cluster/internal.h"

static const double KEEPER_SECONDS = 30, IN_LINE_SECONDS = 70;
/* Short, since a daemon that does not answer holds up the other daemons' traffic. */
static const double FIRST_CONTACT_SECONDS = 5;

static void enter(struct host *host, enum host_stage stage)
{
    host->stage = stage;
    host->since = awake_seconds(host->cluster);
}

bool join_pvm(struct cluster *cluster, const char *daemon_socket, struct error *err)
{
    if (cluster->tid != NO_TID)
        return true;
    cluster->tid = transport_join(ROLE_MASTER, daemon_socket, err);
    if (cluster->tid == NO_TID)
        return false;
    memmove(cluster->daemons + 1, cluster->daemons, sizeof cluster->daemons - sizeof *cluster->daemons);
    cluster->daemons[0] = transport_daemon_pid();
    look_soon(cluster);
    return cluster->options.attach || transport_become_hoster(err);
}

static bool is_in_pvm(struct host *host)
{
    struct pvm_host *known = NULL;
    for (int i = transport_hosts(&known) - 1; i >= 0; i--)
        if (strcmp(known[i].name, host->entry.name) == 0)
            host->pvm_host = known[i].tid;
    free(known);
    return host->pvm_host != NO_TID;
}

static void put_option(FILE *line, const char *name, const char *value)
{
    if (value[0] != '\0')
        fprintf(line, " %s=%s", name, value);
}

/* The hostfile line by which PVM is to add the host; "" if it has it. */
static char *line_for_pvm(struct host *host, const char *label)
{
    const struct host_entry *entry = &host->entry;
    if (host->number == 0 || (host->cluster->options.attach && is_in_pvm(host)))
        return text_new("%s", "");
    /* The daemon reports its real address. This one only has to differ from all others. */
    if (!host->cluster->options.attach)
        return text_new("%s ip=127.2.%d.%d", label, host->ticket / 250 % 250, 1 + host->ticket % 250);
    char *text = NULL;
    FILE *line = open_memstream(&text, &(size_t){0});
    REQUIRE(line != NULL);
    fputs(label, line);
    put_option(line, "ip", entry->address);
    put_option(line, "lo", entry->login);
    put_option(line, "dx", entry->daemon);
    put_option(line, "ep", entry->program_path);
    REQUIRE(fclose(line) == 0);
    return text;
}

/* A master whose network went away carries on alone, on loopback. A daemon cannot change its address, so the
 * way back is a new virtual machine. */
static bool is_out_of_reach(struct host *host)
{
    struct cluster *cluster = host->cluster;
    if (host->is_local || cluster->options.attach || cluster->listens_on.s_addr == cluster->address.s_addr)
        return false;
    if (is_own_address(cluster->address))
        lose_host(cluster->hosts[0], "it has its address again, which takes a new PVM daemon");
    else
        lose_host(host, "the master's machine has lost its address %s", inet_ntoa(cluster->address));
    return true;
}

static void send_errand(struct host *host)
{
    if (is_out_of_reach(host))
        return;
    struct cluster *cluster = host->cluster;
    bool attach = cluster->options.attach;
    char *label = attach              ? text_new("%s", host->entry.name)
                  : host->number == 0 ? text_new(FIRST_HOST_LABEL)
                                      : text_new("start%d", host->ticket);
    char *line = line_for_pvm(host, label), master[16], ticket[16], simd[16];
    snprintf(master, sizeof master, "%d", cluster->tid);
    snprintf(ticket, sizeof ticket, "%d", host->ticket);
    snprintf(simd, sizeof simd, "%d", cluster->options.simd_given ? (int)cluster->options.simd : -1);
    /* Without a keeper to say where the program is, the errand tries the usual places. PVM looks for a bare
     * name along ep=. */
    char *arguments[] = {"errand",
                         master,
                         ticket,
                         attach ? "attached" : "private",
                         simd,
                         label,
                         line,
                         attach ? cluster->program : host->program,
                         attach ? WORKER_PROGRAM : NULL,
                         ("/usr/local/bin/" WORKER_PROGRAM),
                         ("/usr/bin/" WORKER_PROGRAM),
                         NULL};
    struct error err;
    enter(host, !attach && host->number > 0 ? STAGE_AWAITS_DAEMON : STAGE_AWAITS_SENTINEL);
    if (transport_spawn(attach ? cluster->program : cluster->hosts[0]->program, arguments, ".", &err) ==
        NO_TID)
        lose_host(host, "%s", err.text);
    free(label);
    free(line);
    look_soon(cluster);
}

static void start_machine(struct host *first, const char *daemon_socket)
{
    struct cluster *cluster = first->cluster;
    struct error err;
    if (!join_pvm(cluster, daemon_socket, &err)) {
        lose_host(first, "%s", err.text);
        return;
    }
    send_errand(first);
    for (int number = 1; number < cluster->host_count; number++)
        if (cluster->hosts[number]->stage == STAGE_AWAITS_PVM)
            send_errand(cluster->hosts[number]);
}

static void await_pvm(struct host *host)
{
    enter(host, STAGE_AWAITS_PVM);
    if (host->cluster->hosts[0]->stage >= STAGE_AWAITS_SENTINEL)
        send_errand(host);
}

void cluster_start_host(struct cluster *cluster, int host)
{
    struct host *started = cluster->hosts[host];
    if (started->stage != STAGE_DOWN || started->loss_untold)
        return; /* its answer is on the way */
    started->ticket = ++cluster->last_ticket;
    enter(started, STAGE_AWAITS_KEEPER);
    struct error err;
    if (cluster->options.attach && host == 0)
        start_machine(started, NULL);
    else if (cluster->options.attach)
        await_pvm(started);
    else if (!keeper_start(started, &err))
        lose_host(started, "%s", err.text);
}

static void on_keeper_ready(struct host *host, const char *words)
{
    char *rest = NULL;
    int protocol = (int)strtol(words, &rest, 10), numerics = (int)strtol(rest, &rest, 10);
    struct error err;
    if (!versions_match(protocol, numerics, &err)) {
        lose_host(host, "%s", err.text);
        return;
    }
    host->program = text_new("%s", rest + strspn(rest, " "));
    if (host->number > 0) {
        await_pvm(host);
    } else {
        enter(host, STAGE_AWAITS_DAEMON);
        choose_listening_address(host->cluster);
        keeper_tell(host, "first %s", inet_ntoa(host->cluster->listens_on));
    }
}

void on_keeper_line(struct host *host, const char *line)
{
    static const char READY[] = "ready ", STARTED[] = "started ";
    if (host->stage == STAGE_AWAITS_KEEPER && strncmp(line, READY, strlen(READY)) == 0) {
        host->keeper.complaint.text[0] = '\0';
        on_keeper_ready(host, line + strlen(READY));
    } else if (host->stage == STAGE_AWAITS_DAEMON && strncmp(line, STARTED, strlen(STARTED)) == 0) {
        host->keeper.complaint.text[0] = '\0';
        if (host->number == 0) {
            start_machine(host, line + strlen(STARTED));
        } else {
            enter(host, STAGE_AWAITS_SENTINEL);
            answer_for_daemon(host, line + strlen(STARTED));
            look_soon(host->cluster);
        }
    }
}

static struct host *starting_host(const struct cluster *cluster, int ticket)
{
    for (int number = 0; number < cluster->host_count; number++) {
        struct host *host = cluster->hosts[number];
        if (host->ticket == ticket && host->stage >= STAGE_AWAITS_DAEMON && host->stage < STAGE_UP)
            return host;
    }
    return NULL;
}

/* The command is "pvmd -s -dMASK -nLABEL 1 FIRST-HOST MTU NUMBER ADDRESS". */
void on_daemon_wanted(struct cluster *cluster, struct reader *request)
{
    static const char SLAVE[] = " -s ", LABEL[] = " -nstart";
    int id = get_i32(request), pvm_host = get_i32(request);
    const char *arguments = strstr(get_text(request), SLAVE);
    const char *label = arguments != NULL ? strstr(arguments, LABEL) : NULL;
    struct host *host =
        label != NULL ? starting_host(cluster, (int)strtol(label + strlen(LABEL), NULL, 10)) : NULL;
    if (host == NULL) {
        transport_answer_for_daemon(id, pvm_host, NULL);
        return;
    }
    host->owes_answer = true;
    host->request = id;
    host->pvm_host = pvm_host;
    enter(host, STAGE_AWAITS_DAEMON);
    arguments += strlen(SLAVE);
    keeper_tell(host, "next %.*s", (int)(strrchr(arguments, ' ') - arguments), arguments);
}

static bool can_take_part(const struct host *host, struct host_facts *facts, struct reader *in,
                          struct error *err)
{
    const struct cluster_options *options = &host->cluster->options;
    if (!host_facts_decode(facts, in))
        return error_set(err, "its sentinel's greeting is damaged");
    if (options->simd_given && facts->simd < options->simd)
        return error_set(err, "its processor lacks %s; leave out --simd, or give one up to %s",
                         simd_name(options->simd), simd_name(facts->simd));
    return true;
}

static void on_host_hello(struct cluster *cluster, struct letter *letter)
{
    struct error err;
    struct host_facts facts;
    int ticket = 0;
    bool is_fit = hello_decode(&ticket, &letter->body, &err);
    struct host *host = starting_host(cluster, ticket);
    if (host == NULL) {
        transport_sever(letter->from);
        return;
    }
    host->sentinel = letter->from;
    host->pvm_host = transport_host_of(letter->from);
    if (!is_fit || !can_take_part(host, &facts, &letter->body, &err)) {
        lose_host(host, "%s", err.text);
        return;
    }
    if (!host->is_local)
        facts.daemon_pid = facts.sentinel_pid = 0;
    host->facts = facts;
    host->is_unproven = false;
    enter(host, STAGE_UP);
    transport_report_closing(host->sentinel);
    transport_report_end(host->sentinel);
    cluster->listener.host_up(cluster->listener.context, host->number, &facts);
}

void on_start_news(struct cluster *cluster, struct letter *letter)
{
    if (letter->tag == TAG_HOST_HELLO) {
        on_host_hello(cluster, letter);
        return;
    }
    struct host *host = starting_host(cluster, get_i32(&letter->body));
    if (letter->tag == TAG_HOST_FAILED && host != NULL)
        lose_host(host, "%s", get_text(&letter->body));
    else if (letter->tag == TAG_HOST_ADDED && host == NULL && !cluster->options.attach)
        transport_fail_host(get_i32(&letter->body)); /* it was given up while PVM was adding it */
}

static double patience_with_start(const struct host *host)
{
    if (host->stage == STAGE_AWAITS_KEEPER)
        return KEEPER_SECONDS;
    /* PVM adds the hosts in line before this one first, and each may use up its time. */
    bool is_in_line = host->number > 0 && host->pvm_host == NO_TID;
    if (is_in_line || host->cluster->options.attach)
        return IN_LINE_SECONDS;
    return host->is_local ? KEEPER_SECONDS : FIRST_CONTACT_SECONDS;
}

static void give_up_start(struct host *host, double waited)
{
    const struct cluster *cluster = host->cluster;
    if (host->stage != STAGE_AWAITS_SENTINEL || host->is_local || cluster->options.attach)
        lose_host(host, "%s has not answered in %.0f s", host->stage == STAGE_AWAITS_KEEPER ? "it" : "PVM",
                  waited);
    else if (is_loopback(cluster->address))
        lose_host(host, "this machine finds no IPv4 route to it; give its address with ip= in the hostfile");
    else
        lose_host(host, "its PVM daemon runs, but cannot talk with %s; " FIREWALL_REMEDY,
                  inet_ntoa(cluster->address));
}

void tend_start(struct host *host, double waited)
{
    if (waited > patience_with_start(host))
        give_up_start(host, waited);
}
