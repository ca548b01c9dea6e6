/* As in pvmd's own reader, a `*` line replaces the defaults of the one before, and `&` and `$` may stand
 * before a name. Unlike it, this one takes a comment after a host, and stops at the first bad line.
 *
 * Names, logins and paths end up in an ssh command and in the remote shell, so only plain words pass. */
#include "master/cluster/hostfile.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/memory.h"
#include "master/formats/lines.h"

enum { HIGHEST_SPEED = 1000000 };

#define BLANKS " \t\r\n"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

struct spelling {
    const char *what;
    const char *marks; /* that are allowed besides letters and digits; `$` stands for $NAME and ${NAME} */
};

static const struct spelling HOST_NAME = {"a host name", "._-"};
static const struct spelling LOGIN = {"a login", "._-@"};
static const struct spelling PATH = {"a path", "._-/+,@~$"};
static const struct spelling PATH_LIST = {"a list of paths", "._-/+,@~$:"};
static const struct spelling WORD = {"an id", "._-"};

/* The length of the $NAME or ${NAME} at `text`, or 0. */
static size_t variable_length(const char *text)
{
    size_t start = text[1] == '{' ? 2 : 1;
    if (strspn(text + start, LETTERS) == 0)
        return 0;
    size_t end = start + strspn(text + start, LETTERS DIGITS);
    if (start == 1)
        return end;
    return text[end] == '}' ? end + 1 : 0;
}

static bool copy_word(char out[HOST_TEXT_SIZE], const char *word, const struct spelling *spelling,
                      struct error *err)
{
    size_t length = strlen(word);
    if (length >= HOST_TEXT_SIZE)
        return error_set(err, "\"%.40s...\" is too long; %s has at most %d characters", word, spelling->what,
                         HOST_TEXT_SIZE - 1);
    if (word[0] == '-')
        return error_set(err, "\"%s\" would be taken for an option; %s cannot begin with '-'", word,
                         spelling->what);
    for (const char *at = word; *at != '\0';) {
        size_t step = strchr(LETTERS DIGITS, *at) != NULL || strchr(spelling->marks, *at) != NULL;
        if (step > 0 && *at == '$')
            step = variable_length(at);
        if (step == 0)
            return error_set(err, "\"%s\" is not %s, which may hold only letters, digits and %s%s", word,
                             spelling->what, spelling->marks, *at == '$' ? " ($ only before a name)" : "");
        at += step;
    }
    memcpy(out, word, length + 1);
    return true;
}

static bool parse_speed(const char *text, int *speed, struct error *err)
{
    long value = text[strspn(text, DIGITS)] == '\0' ? strtol(text, NULL, 10) : 0;
    if (value < 1 || value > HIGHEST_SPEED)
        return error_set(err, "sp=%.40s is not a whole number from 1 to %d; an ordinary host has %d", text,
                         HIGHEST_SPEED, DEFAULT_SPEED);
    *speed = (int)value;
    return true;
}

static bool refuse_start_option(const char *value, struct error *err)
{
    if (strcmp(value, "pw") == 0)
        return error_set(err, "so=pw asks for a password, which nobody could type when the host is restarted "
                              "unattended; remove it and use an ssh key");
    if (strcmp(value, "ms") == 0)
        return error_set(err, "so=ms asks for a start by hand, which could not be repeated unattended; "
                              "remove it, or start PVM yourself and use --attach");
    return error_set(err, "so=%.40s is not a start option that steadmd takes; remove it", value);
}

enum option {
    OPTION_IP,
    OPTION_LO,
    OPTION_DX,
    OPTION_EP,
    OPTION_SP,
    OPTION_WD,
    OPTION_BX,
    OPTION_ID,
    OPTION_SO
};
static const char *const OPTION_KEYS[] = {"ip=", "lo=", "dx=", "ep=", "sp=", "wd=", "bx=", "id=", "so="};

static bool set_option(struct host_entry *host, enum option option, const char *value, struct error *err)
{
    /* Workers open no files, are not debugged, and join a machine with an id of its own, so these are only
     * checked. */
    char unused[HOST_TEXT_SIZE];
    switch (option) {
    case OPTION_IP:
        return copy_word(host->address, value, &HOST_NAME, err);
    case OPTION_LO:
        return copy_word(host->login, value, &LOGIN, err);
    case OPTION_DX:
        return copy_word(host->daemon, value, &PATH, err);
    case OPTION_EP:
        return copy_word(host->program_path, value, &PATH_LIST, err);
    case OPTION_SP:
        return parse_speed(value, &host->speed, err);
    case OPTION_WD:
    case OPTION_BX:
        return copy_word(unused, value, &PATH, err);
    case OPTION_ID:
        return copy_word(unused, value, &WORD, err);
    case OPTION_SO:
        break;
    }
    return refuse_start_option(value, err);
}

/* `given` has a bit for each option that the line has had. */
static bool parse_option(const char *word, struct host_entry *host, unsigned *given, struct error *err)
{
    for (size_t option = 0; option < COUNT_OF(OPTION_KEYS); option++) {
        const char *key = OPTION_KEYS[option];
        if (strncasecmp(word, key, strlen(key)) != 0)
            continue;
        if (*given & 1U << option)
            return error_set(err, "%s is given twice; keep one", key);
        *given |= 1U << option;
        const char *value = word + strlen(key);
        if (*value == '\0')
            return error_set(err, "%s has no value; write it with no space after the '='", key);
        return set_option(host, (enum option)option, value, err);
    }
    return error_set(
        err,
        "\"%.40s\" is not an option; a line has one host, then any of sp=SPEED, lo=LOGIN, ip=ADDRESS, "
        "dx=FILE and ep=PATH, with no spaces around the '='",
        word);
}

static bool is_defaults_line(const struct host_entry *host)
{
    return strcmp(host->name, "*") == 0;
}

static bool parse_name(const char *word, struct host_entry *host, struct error *err)
{
    if (word == NULL || strchr(word, '=') != NULL)
        return error_set(err, "a host's name, or * for defaults, must come first");
    if (strchr(word, '@') != NULL)
        return error_set(err, "\"%.80s\" is not a host name; write HOST lo=LOGIN", word);
    if (strcmp(word, "*") != 0)
        return copy_word(host->name, word, &HOST_NAME, err);
    *host = (struct host_entry){.name = "*", .speed = DEFAULT_SPEED};
    return true;
}

/* `host` comes in holding the defaults. Cuts `text` up. */
static bool parse_entry(char *text, struct host_entry *host, struct error *err)
{
    /* `$` lets pvmd share an address with another daemon, which needs no leave here. */
    size_t prefix = strspn(text, "&$" BLANKS);
    bool deferred = memchr(text, '&', prefix) != NULL;
    char *rest = NULL;
    if (!parse_name(strtok_r(text + prefix, BLANKS, &rest), host, err))
        return false;
    host->deferred |= deferred;

    unsigned given = 0;
    for (const char *word; (word = strtok_r(NULL, BLANKS, &rest)) != NULL;)
        if (!parse_option(word, host, &given, err))
            return false;
    return true;
}

static bool check_room(const struct hostfile *file, const struct host_entry *host, struct error *err)
{
    for (int i = 0; i < file->count; i++)
        if (strcasecmp(file->hosts[i].name, host->name) == 0)
            return error_set(err,
                             "%s is already on line %zu; name each host once, since all its cores are used",
                             host->name, file->hosts[i].line);
    return file->count < MAX_HOSTS || error_set(err, "there are more than %d hosts", MAX_HOSTS);
}

static bool read_entries(struct lines *in, struct hostfile *file)
{
    struct host_entry defaults = {.speed = DEFAULT_SPEED};
    size_t capacity = 0;
    while (lines_next_content(in)) {
        struct host_entry host = defaults;
        struct error problem;
        if (!parse_entry(in->rest, &host, &problem))
            return lines_fail(in, "%s", problem.text);
        if (is_defaults_line(&host)) {
            defaults = host;
            continue;
        }
        if (!check_room(file, &host, &problem))
            return lines_fail(in, "%s", problem.text);
        host.line = in->number;
        GROW(file->hosts, capacity, (size_t)file->count + 1);
        file->hosts[file->count++] = host;
    }
    return !in->failed;
}

bool hostfile_read(const char *path, struct hostfile *out, struct error *err)
{
    struct lines in = {0};
    struct hostfile file = {0};
    bool ok = lines_open(&in, path, err) && read_entries(&in, &file) &&
              (file.count > 0 || error_at(err, path, 0, "names no host; write one name on each line"));
    lines_close(&in);
    if (ok)
        *out = file;
    else
        hostfile_free(&file);
    return ok;
}

void hostfile_free(struct hostfile *file)
{
    free(file->hosts);
    *file = (struct hostfile){0};
}

bool hostfile_parse_line(const char *text, struct host_entry *out, struct error *err)
{
    struct host_entry host = {.speed = DEFAULT_SPEED};
    char *line = text_new("%.*s", (int)strcspn(text, "#"), text);
    bool ok = parse_entry(line, &host, err) &&
              (!is_defaults_line(&host) || error_set(err, "* sets defaults in a hostfile; name a host here"));
    free(line);
    if (ok)
        *out = host;
    return ok;
}
