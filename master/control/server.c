#include "master/control/server.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "master/control/address.h"

/* libpvm uses select(), so its descriptors have to stay below 1024. */
enum { MAX_CONNECTIONS = 64, MAX_REQUEST = 64 << 10, LARGEST_WRITE = 1 << 20 };

struct connection {
    struct control_server *server;
    struct bufferevent *stream; /* NULL if this place is free */
    int ticket;                 /* of the request that awaits its reply, or 0 */
    double last_heard;
};

struct control_server {
    int folder;
    struct evconnlistener *listener;
    control_handler *handler;
    void *context;
    int last_ticket;
    struct connection connections[MAX_CONNECTIONS];
};

static void hang_up(struct connection *connection)
{
    bufferevent_free(connection->stream);
    *connection = (struct connection){0};
}

static void send_reply(struct connection *connection, json_t *reply, const struct bytes *payload)
{
    if (payload != NULL)
        json_object_set_new(reply, "size", json_integer((json_int_t)payload->size));
    char *line = json_dumps(reply, JSON_COMPACT);
    /* Jansson makes no object of a text that is not UTF-8. */
    evbuffer_add_printf(bufferevent_get_output(connection->stream), "%s\n",
                        line != NULL ? line : "{\"error\":\"the reply cannot be put as JSON\",\"exit\":1}");
    if (line != NULL && payload != NULL && payload->size > 0)
        bufferevent_write(connection->stream, payload->data, payload->size);
    free(line);
    connection->ticket = 0;
}

/* Called when bytes arrive, and when a reply has left. Reading pauses in between, so each connection has one
 * request at a time, and an asker that has closed its sending side is still answered. */
static void take_request(struct bufferevent *stream, void *argument)
{
    struct connection *connection = argument;
    struct control_server *server = connection->server;
    struct evbuffer *input = bufferevent_get_input(stream);
    if (connection->ticket != 0)
        return;
    size_t length = 0;
    char *line = evbuffer_readln(input, &length, EVBUFFER_EOL_CRLF);
    if (line == NULL) {
        if (evbuffer_get_length(input) > MAX_REQUEST)
            hang_up(connection);
        else
            bufferevent_enable(stream, EV_READ);
        return;
    }
    bufferevent_disable(stream, EV_READ);
    connection->last_heard = clock_now();
    json_t *request = json_loadb(line, length, JSON_REJECT_DUPLICATES, NULL);
    free(line);
    if (json_is_string(json_object_get(request, "command"))) {
        server->last_ticket = server->last_ticket % INT_MAX + 1;
        connection->ticket = server->last_ticket;
        server->handler(server->context, connection->ticket, request);
    } else {
        json_t *reply = json_pack("{s:s, s:i}", "error", "a request is one line of JSON with a \"command\"",
                                  "exit", STATUS_BAD_INPUT);
        send_reply(connection, reply, NULL);
        json_decref(reply);
    }
    json_decref(request);
}

static void on_end(struct bufferevent *stream, short what, void *connection)
{
    (void)stream, (void)what;
    hang_up(connection);
}

/* A free place; else that of an asker that has left, or the quietest that awaits nothing. */
static struct connection *find_place(struct control_server *server)
{
    struct connection *quietest = NULL;
    for (struct connection *place = server->connections; place < server->connections + MAX_CONNECTIONS;
         place++) {
        if (place->stream == NULL)
            return place;
        struct pollfd peer = {.fd = bufferevent_getfd(place->stream)};
        if (place->ticket != 0 && poll(&peer, 1, 0) > 0)
            return place;
        if (place->ticket == 0 && (quietest == NULL || place->last_heard < quietest->last_heard))
            quietest = place;
    }
    return quietest;
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t descriptor, struct sockaddr *address,
                      int length, void *server)
{
    (void)address, (void)length;
    struct connection *place = find_place(server);
    if (place == NULL) {
        close(descriptor);
        return;
    }
    if (place->stream != NULL)
        hang_up(place);
    *place = (struct connection){
        .server = server,
        .stream =
            bufferevent_socket_new(evconnlistener_get_base(listener), descriptor, BEV_OPT_CLOSE_ON_FREE),
        .last_heard = clock_now(),
    };
    REQUIRE(place->stream != NULL);
    bufferevent_set_max_single_write(place->stream, LARGEST_WRITE);
    bufferevent_setcb(place->stream, take_request, take_request, on_end, place);
    bufferevent_enable(place->stream, EV_READ);
}

struct control_server *control_serve(const char *folder, struct event_base *base, control_handler *handler,
                                     void *context, struct error *err)
{
    struct control_server *server = allocate(1, sizeof *server);
    *server = (struct control_server){.folder = open_folder(folder), .handler = handler, .context = context};
    struct sockaddr_un address = control_address(folder, server->folder);
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    signal(SIGPIPE, SIG_IGN);
    unlinkat(server->folder, SOCKET_FILE, 0);
    /* Nobody can connect before listen(), so the mode is set in time. */
    if (descriptor >= 0 && bind(descriptor, (struct sockaddr *)&address, sizeof address) == 0 &&
        fchmodat(server->folder, SOCKET_FILE, S_IRUSR | S_IWUSR, 0) == 0)
        server->listener = evconnlistener_new(base, on_accept, server,
                                              LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, -1, descriptor);
    if (server->listener != NULL)
        return server;
    error_system(err, "cannot make the control socket in %s", folder);
    if (descriptor >= 0)
        close(descriptor);
    control_close(server);
    return NULL;
}

void control_reply(struct control_server *server, int ticket, json_t *reply, const struct bytes *payload)
{
    for (int i = 0; i < MAX_CONNECTIONS && server != NULL && ticket > 0; i++)
        if (server->connections[i].ticket == ticket)
            send_reply(&server->connections[i], reply, payload);
    json_decref(reply);
}

static void flush(struct bufferevent *stream, double deadline)
{
    struct evbuffer *output = bufferevent_get_output(stream);
    struct pollfd peer = {.fd = bufferevent_getfd(stream), .events = POLLOUT};
    evbuffer_unfreeze(output, true);
    while (evbuffer_get_length(output) > 0) {
        double left = deadline - clock_now();
        if (poll(&peer, 1, left > 0 ? (int)(1000 * left) : 0) <= 0 || evbuffer_write(output, peer.fd) <= 0)
            break;
    }
    /* libevent closes the descriptor only in its next loop, which may never come. */
    shutdown(peer.fd, SHUT_RDWR);
}

void control_close(struct control_server *server)
{
    if (server == NULL)
        return;
    if (server->listener != NULL)
        evconnlistener_free(server->listener);
    unlinkat(server->folder, SOCKET_FILE, 0);
    double deadline = clock_now() + 0.2;
    for (int i = 0; i < MAX_CONNECTIONS; i++) {
        if (server->connections[i].stream != NULL) {
            flush(server->connections[i].stream, deadline);
            hang_up(&server->connections[i]);
        }
    }
    if (server->folder >= 0)
        close(server->folder);
    free(server);
}
