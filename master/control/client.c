#include "master/control/client.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "master/control/address.h"
#include "master/control/fields.h"
#include "master/control/lock.h"

enum { PATIENCE_SECONDS = 5, READ_SIZE = 256 << 10 };

int control_connect(const char *folder, struct error *err)
{
    int opened = open_folder(folder);
    if (opened < 0) {
        error_system(err, "cannot open the run's folder %s", folder);
        return -1;
    }
    struct sockaddr_un address = control_address(folder, opened);
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS}; /* it also limits connect() */
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 || setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
        TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)) != 0) {
        if (errno == ENOENT || errno == ECONNREFUSED)
            error_set(err, "no run is live in %s on this machine", folder);
        else if (errno == EACCES)
            error_set(err, "only the user who started the run in %s can control it", folder);
        else
            error_system(err, "cannot reach the run in %s", folder);
        if (connection >= 0)
            close(connection);
        connection = -1;
    }
    close(opened);
    return connection;
}

static bool send_request(int connection, const json_t *request, struct error *err)
{
    char *line = json_dumps(request, JSON_COMPACT);
    if (line == NULL)
        return error_set(err, "the request is not valid UTF-8");
    size_t size = strlen(line) + 1;
    line[size - 1] = '\n';
    ssize_t sent = 0;
    for (size_t done = 0; done < size && sent >= 0; done += (size_t)sent)
        sent = TEMP_FAILURE_RETRY(send(connection, line + done, size - done, MSG_NOSIGNAL));
    bool ok = sent >= 0 || error_system(err, "the run did not take the request");
    free(line);
    return ok;
}

static bool receive_more(int connection, struct bytes *in, double deadline, struct error *err)
{
    struct pollfd master = {.fd = connection, .events = POLLIN};
    int ready = TEMP_FAILURE_RETRY(
        poll(&master, 1, isinf(deadline) ? -1 : (int)(1000 * fmax(0, deadline - clock_now()))));
    if (ready == 0)
        return error_set(err, "the run did not answer within %d s", PATIENCE_SECONDS);
    void *room = bytes_extend(in, READ_SIZE);
    ssize_t got = TEMP_FAILURE_RETRY(recv(connection, room, READ_SIZE, 0));
    in->size -= READ_SIZE - (got > 0 ? (size_t)got : 0);
    return got > 0 || error_set(err, "the run ended before it answered");
}

/* Leaves the payload in `in`, which is empty at first. */
static json_t *receive_reply(int connection, struct bytes *in, double deadline, struct error *err)
{
    const uint8_t *end = NULL;
    while (end == NULL) {
        if (!receive_more(connection, in, deadline, err))
            return NULL;
        end = memchr(in->data, '\n', in->size);
    }
    size_t length = (size_t)(end - in->data) + 1;
    json_t *reply = json_loadb((const char *)in->data, length, 0, NULL);
    bool ok = json_is_object(reply) || error_set(err, "the run's answer is not a JSON object");
    in->size -= length;
    memmove(in->data, in->data + length, in->size);
    while (ok && (double)in->size < number_in(reply, "size"))
        ok = receive_more(connection, in, deadline, err);
    if (ok)
        return reply;
    json_decref(reply);
    return NULL;
}

json_t *control_exchange(int connection, json_t *request, struct bytes *payload, struct error *err)
{
    bool only_looks = text_is(request, "command", "status") || text_is(request, "command", "peek");
    double deadline = only_looks ? clock_now() + PATIENCE_SECONDS : INFINITY;
    struct bytes unwanted = {0}, *in = payload != NULL ? payload : &unwanted;
    in->size = 0;
    json_t *reply =
        send_request(connection, request, err) ? receive_reply(connection, in, deadline, err) : NULL;
    bytes_free(&unwanted);
    json_decref(request);
    return reply;
}

json_t *control_ask(const char *folder, json_t *request, struct bytes *payload, struct error *err)
{
    int connection = control_connect(folder, err);
    if (connection < 0) {
        json_decref(request);
        return NULL;
    }
    json_t *reply = control_exchange(connection, request, payload, err);
    close(connection);
    return reply;
}

static json_t *last_status(const char *folder, struct error *err)
{
    int opened = open_folder(folder);
    if (opened < 0)
        return NULL; /* control_connect has said why */
    /* In this order, a run that ends in between is not taken for an interrupted one. */
    int look = -1;
    bool held = control_look_at_lock(folder, &look);
    int descriptor = openat(opened, STATUS_FILE, O_RDONLY | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "r") : NULL;
    bool missing = file == NULL && errno == ENOENT;
    if (missing)
        error_set(err, "%s is not a run's folder: it has no " STATUS_FILE, folder);
    else if (file == NULL)
        error_system(err, "cannot read %s/" STATUS_FILE, folder);
    if (look >= 0)
        close(look);
    close(opened);
    if (file == NULL)
        return missing && held ? json_pack("{s:s, s:i, s:i, s:f, s:[], s:[]}", "state", "starting", "step", 0,
                                           "steps", 0, "imbalance", 1.0, "hosts", "tasks")
                               : NULL;

    json_t *status = json_loadf(file, 0, NULL);
    fclose(file);
    if (!json_is_string(json_object_get(status, "state"))) {
        error_set(err, "%s/" STATUS_FILE " is damaged; the next `steadmd run` there writes it anew", folder);
        json_decref(status);
        return NULL;
    }
    if (!held && run_is_live(status))
        json_object_set_new(status, "state", json_string("interrupted"));
    return status;
}

json_t *control_status(const char *folder, struct error *err)
{
    struct error fault;
    json_t *status = control_ask(folder, json_pack("{s:s}", "command", "status"), NULL, &fault);
    if (!json_is_string(json_object_get(status, "state"))) {
        json_decref(status);
        status = last_status(folder, &fault);
    }
    if (status == NULL)
        *err = fault;
    return status;
}
