#include "master/view/web/server.h"

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "master/formats/decimal.h"
#include "master/view/web/guard.h"
#include "master/view/web/resources.h"

enum { MOST_ERRANDS = 64, MOST_HEADER_BYTES = 32 << 10, MOST_BODY_BYTES = 4 << 10, IDLE_SECONDS = 3600 };
enum { STATUS_FORBIDDEN = 403, STATUS_CONFLICT = 409 };

static const char PLAIN[] = "text/plain; charset=utf-8";

struct server {
    const char *folder;
    struct secret token;
    char *address;
    struct event_base *loop;
    int done[2]; /* a pipe, through which threads hand back their errands */
    int errands;
};

struct errand {
    const struct server *server;
    struct evhttp_request *request; /* the event loop's alone */
    const struct resource *resource;
    struct question question;
    json_t *command; /* in place of a resource */
    bool ok;
    struct bytes answer;
    struct error err;
};

static void reply(struct evhttp_request *request, int code, const char *type, const void *body, size_t size)
{
    static const char *const fixed[][2] = {
        {"Cache-Control", "no-store"},
        {"Content-Security-Policy", "frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
    };
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        evhttp_add_header(headers, fixed[i][0], fixed[i][1]);
    evhttp_add_header(headers, "Content-Type", type);
    if (size > 0)
        evbuffer_add(evhttp_request_get_output_buffer(request), body, size);
    evhttp_send_reply(request, code, NULL, NULL);
}

static void refuse(struct evhttp_request *request, int code, const char *why)
{
    reply(request, code, PLAIN, why, strlen(why));
}

static void *run_errand(void *argument)
{
    struct errand *errand = argument;
    const struct server *server = errand->server;
    errand->ok = errand->resource != NULL
                     ? resource_get(errand->resource, &errand->question, &errand->answer, &errand->err)
                     : command_pass_on(server->folder, errand->command, &errand->answer, &errand->err);
    REQUIRE(write(server->done[1], &errand, sizeof errand) == sizeof errand);
    return NULL;
}

static void errand_free(struct errand *errand)
{
    json_decref(errand->command);
    bytes_free(&errand->answer);
    free(errand);
}

static void on_errand_done(evutil_socket_t pipe_end, short what, void *context)
{
    (void)what;
    struct server *server = context;
    struct errand *errand = NULL;
    REQUIRE(read(pipe_end, &errand, sizeof errand) == sizeof errand);
    server->errands--;
    if (errand->ok) {
        reply(errand->request, HTTP_OK, "application/octet-stream", errand->answer.data, errand->answer.size);
    } else if (errand->resource != NULL) {
        /* What a run has not written yet is no fault of the request. */
        evhttp_add_header(evhttp_request_get_output_headers(errand->request), "Steadmd-Absent", "1");
        refuse(errand->request, HTTP_OK, errand->err.text);
    } else {
        refuse(errand->request, STATUS_CONFLICT, errand->err.text);
    }
    errand_free(errand);
}

static void start_errand(struct server *server, const struct errand *wanted)
{
    struct errand *errand = allocate(1, sizeof *errand);
    *errand = *wanted;
    errand->server = server;
    pthread_t thread;
    if (server->errands < MOST_ERRANDS && pthread_create(&thread, NULL, run_errand, errand) == 0) {
        pthread_detach(thread);
        server->errands++;
        return;
    }
    refuse(errand->request, HTTP_SERVUNAVAIL, "The dashboard is busy.");
    errand_free(errand);
}

static bool read_parameter(const struct evkeyvalq *query, const char *name, int64_t *out)
{
    const char *text = evhttp_find_header(query, name);
    return text == NULL || (parse_integer(text, out) && *out >= 0);
}

static void ask_resource(struct server *server, struct evhttp_request *request,
                         const struct resource *resource, const struct evkeyvalq *query)
{
    struct question question = question_about(server->folder);
    question.energy = evhttp_find_header(query, "energy") != NULL;
    if (read_parameter(query, "from", &question.from) && read_parameter(query, "to", &question.to) &&
        read_parameter(query, "at", &question.at))
        start_errand(server,
                     &(struct errand){.request = request, .resource = resource, .question = question});
    else
        refuse(request, HTTP_BADREQUEST, "from, to and at must be whole numbers, not negative.");
}

static void ask_command(struct server *server, struct evhttp_request *request)
{
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    json_t *command = json_loadb((const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body),
                                 JSON_REJECT_DUPLICATES, NULL);
    if (command != NULL)
        start_errand(server, &(struct errand){.request = request, .command = command});
    else
        refuse(request, HTTP_BADREQUEST, "A command is a JSON object.");
}

static void send_page(struct evhttp_request *request)
{
    struct bytes page = {0};
    page_of_dashboard(&page);
    reply(request, HTTP_OK, "text/html; charset=utf-8", page.data, page.size);
    bytes_free(&page);
}

static void route(struct server *server, struct evhttp_request *request, const char *path,
                  const struct evkeyvalq *query)
{
    bool is_page = strcmp(path, "/") == 0, is_command = strcmp(path, "/command") == 0;
    const struct resource *resource = *path == '/' ? resource_named(path + 1) : NULL;
    if (!is_page && !is_command && resource == NULL)
        refuse(request, HTTP_NOTFOUND, "The dashboard has no such page.");
    else if (evhttp_request_get_command(request) != (is_command ? EVHTTP_REQ_POST : EVHTTP_REQ_GET))
        refuse(request, HTTP_BADMETHOD, "Commands are POSTs, and nothing else is.");
    else if (is_command)
        ask_command(server, request);
    else if (is_page)
        send_page(request);
    else
        ask_resource(server, request, resource, query);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct server *server = context;
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
    const char *path = evhttp_uri_get_path(uri), *query_text = evhttp_uri_get_query(uri);
    const struct evkeyvalq *headers = evhttp_request_get_input_headers(request);
    struct evkeyvalq query;
    evhttp_parse_query_str(query_text != NULL ? query_text : "", &query); /* left empty if malformed */
    const char *refusal =
        guard_refusal(&server->token, evhttp_find_header(headers, "Host"),
                      evhttp_find_header(headers, "Origin"), evhttp_find_header(&query, "token"));
    if (refusal != NULL)
        refuse(request, STATUS_FORBIDDEN, refusal);
    else
        route(server, request, path != NULL ? path : "", &query);
    evhttp_clear_headers(&query);
}

static struct evconnlistener *listen_on_loopback(struct event_base *loop, int *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    struct evconnlistener *listener =
        evconnlistener_new_bind(loop, NULL, NULL, LEV_OPT_REUSEABLE | LEV_OPT_CLOSE_ON_EXEC, -1,
                                (struct sockaddr *)&address, (int)size);
    if (listener == NULL)
        return NULL;
    int descriptor = evconnlistener_get_fd(listener);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)); /* connections inherit it */
    REQUIRE(getsockname(descriptor, (struct sockaddr *)&address, &size) == 0);
    *port = ntohs(address.sin_port);
    return listener;
}

struct server *server_start(const char *folder, int port, struct error *err)
{
    struct event_base *loop = event_base_new();
    REQUIRE(loop != NULL);
    struct evconnlistener *listener = listen_on_loopback(loop, &port);
    if (listener == NULL) {
        error_system(err, "cannot listen on 127.0.0.1 port %d", port);
        event_base_free(loop);
        return NULL;
    }
    struct server *server = allocate(1, sizeof *server);
    *server = (struct server){.folder = folder, .token = secret_new(), .loop = loop};
    server->address = text_new("http://127.0.0.1:%d/?token=%s", port, server->token.text);

    struct evhttp *http = evhttp_new(loop);
    REQUIRE(http != NULL && evhttp_bind_listener(http, listener) != NULL);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_POST);
    evhttp_set_max_headers_size(http, MOST_HEADER_BYTES);
    evhttp_set_max_body_size(http, MOST_BODY_BYTES);
    evhttp_set_timeout(http, IDLE_SECONDS);
    evhttp_set_gencb(http, on_request, server);
    REQUIRE(pipe2(server->done, O_CLOEXEC) == 0);
    REQUIRE(event_add(event_new(loop, server->done[0], EV_READ | EV_PERSIST, on_errand_done, server), NULL) ==
            0);
    return server;
}

const char *server_address(const struct server *server)
{
    return server->address;
}

void server_serve(struct server *server)
{
    event_base_dispatch(server->loop);
}
