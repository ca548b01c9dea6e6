#include "master/cluster/shell.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/machine.h"
#include "common/memory.h"

enum { MOST_WORDS = 16 };

/* As one word for any shell, csh and fish included. */
static char *quoted(const char *text)
{
    struct bytes out = {0};
    put_bytes(&out, "'", 1);
    for (const char *at = text; *at != '\0'; at++) {
        if (strchr("'!\\", *at) != NULL)
            put_bytes(&out, (char[]){'\'', '\\', *at, '\''}, 4);
        else
            put_bytes(&out, at, 1);
    }
    put_bytes(&out, "'", 2);
    return (char *)out.data;
}

/* The hostfile's reader lets nothing into a path that a shell would act on, but for $NAME and ~. */
static void put_path(FILE *script, const char *path, int length, const char *tail)
{
    bool in_home = path[0] == '~' && (length == 1 || path[1] == '/');
    fprintf(script, " \"%s%.*s%s\"", in_home ? "$HOME" : "", length - in_home, path + in_home, tail);
}

static char *keeper_script(const struct host_entry *host, const char *program)
{
    char *text = NULL, *same_place = quoted(program);
    FILE *script = open_memstream(&text, &(size_t){0});
    REQUIRE(script != NULL);
    fputs("for w in", script);
    for (const char *folder = host->program_path; *folder != '\0'; folder += *folder == ':') {
        size_t length = strcspn(folder, ":");
        put_path(script, folder, (int)length, "/" WORKER_PROGRAM);
        folder += length;
    }
    fprintf(script, " %s " WORKER_PROGRAM " \"$HOME/.local/bin/" WORKER_PROGRAM "\"; ", same_place);
    fputs("do w=$(command -v \"$w\") && test -x \"$w\" && exec \"$w\" keeper", script);
    if (host->daemon[0] != '\0')
        put_path(script, host->daemon, (int)strlen(host->daemon), "");
    fputs("; done; echo \"" WORKER_PROGRAM
          " is missing there; install steadmd, or name the folder with ep= in the "
          "hostfile\"; exit 1",
          script);
    REQUIRE(fclose(script) == 0);
    free(same_place);
    return text;
}

static const char *remote_shell(void)
{
    const char *chosen = getenv("PVM_RSH");
    return chosen != NULL && chosen[0] != '\0' ? chosen : "ssh";
}

static bool uses_ssh(void)
{
    return strcmp(basename(remote_shell()), "ssh") == 0;
}

static const char *target_of(const struct host_entry *host)
{
    return host->address[0] != '\0' ? host->address : host->name;
}

char **shell_command(const struct host_entry *host, bool is_local, const char *program)
{
    /* The session is silent for days, and a firewall would forget it. Judging silence is left to the pings.
     */
    static const char *const ssh_options[] = {"-T",
                                              "-x",
                                              "-oBatchMode=yes",
                                              "-oConnectTimeout=10",
                                              "-oServerAliveInterval=30",
                                              "-oServerAliveCountMax=1000"};
    char **command = allocate(MOST_WORDS, sizeof *command), **word = command;
    char *script = keeper_script(host, program);
    if (is_local) {
        *word++ = text_new("/bin/sh");
        *word++ = text_new("-c");
        *word = script;
        return command;
    }
    *word++ = text_new("%s", remote_shell());
    for (size_t i = 0; uses_ssh() && i < COUNT_OF(ssh_options); i++)
        *word++ = text_new("%s", ssh_options[i]);
    *word++ = text_new("%s", target_of(host));
    if (host->login[0] != '\0') {
        *word++ = text_new("-l");
        *word++ = text_new("%s", host->login);
    }
    char *argument = quoted(script);
    *word = text_new("exec /bin/sh -c %s", argument);
    free(argument);
    free(script);
    return command;
}

void shell_command_free(char **command)
{
    for (char **word = command; *word != NULL; word++)
        free(*word);
    free(command);
}

const char *shell_remedy(const char *complaint)
{
    static const struct {
        const char *symptom, *remedy;
    } remedies[] = {
        {"Could not resolve hostname", "; correct the name, or give its address with ip= in the hostfile"},
        {"Host key verification failed", "; log in once with ssh, and check and accept its key"},
        {"Permission denied (",
         "; ssh must need no password: use ssh-copy-id, and lo= if your login differs there"},
        {"Connection refused", "; start its ssh server (Debian: openssh-server)"},
        {"ssh: connect to host", "; check that it is on, and that this machine can reach it"},
        {"cannot run ssh", "; install it (Debian: openssh-client)"},
        {"error while loading shared libraries", "; install steadmd there, with the libraries that it needs"},
    };
    for (size_t i = 0; i < COUNT_OF(remedies); i++)
        if (strstr(complaint, remedies[i].symptom) != NULL)
            return remedies[i].remedy;
    return "";
}

static bool resolve(const char *name, struct in_addr *address)
{
    struct addrinfo *found = NULL;
    if (getaddrinfo(name, NULL, &(struct addrinfo){.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM},
                    &found) != 0)
        return false;
    *address = ((struct sockaddr_in *)found->ai_addr)->sin_addr;
    freeaddrinfo(found);
    return true;
}

bool shell_address_of(const struct host_entry *host, struct in_addr *address)
{
    static const char KEY[] = "hostname ";
    if (resolve(target_of(host), address))
        return true;
    if (!uses_ssh())
        return false;
    char *ssh = quoted(remote_shell()), *target = quoted(target_of(host)), line[2 * HOST_TEXT_SIZE];
    char *command = text_new("%s -G %s 2>/dev/null </dev/null", ssh, target);
    FILE *settings = popen(command, "re"); // NOLINT(bugprone-command-processor): both words are quoted
    bool found = false;
    while (settings != NULL && fgets(line, sizeof line, settings) != NULL) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, KEY, strlen(KEY)) == 0 && strcasecmp(line + strlen(KEY), target_of(host)) != 0)
            found = resolve(line + strlen(KEY), address);
    }
    if (settings != NULL)
        pclose(settings);
    free(command);
    free(target);
    free(ssh);
    return found;
}
