#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"
#include "master/control/client.h"
#include "master/control/fields.h"
#include "master/control/lock.h"
#include "master/control/server.h"
#include "tests/support/files.h"
#include "tests/unit/suites.h"

enum { PAYLOAD_SIZE = 3 << 20 };

static struct error err;

struct master {
    struct event_base *base;
    struct control_server *server;
};

static void answer(void *context, int ticket, json_t *request)
{
    struct master *master = context;
    struct bytes payload = {0};
    if (text_is(request, "command", "peek"))
        memset(bytes_extend(&payload, PAYLOAD_SIZE), '\n', PAYLOAD_SIZE);
    control_reply(master->server, ticket, json_pack("{s:s, s:O}", "state", "running", "asked", request),
                  payload.size > 0 ? &payload : NULL);
    bytes_free(&payload);
    if (text_is(request, "command", "stop"))
        event_base_loopbreak(master->base);
}

/* A process that holds the folder and answers. It listens by the time that this returns. */
static pid_t start_master(const char *folder)
{
    int ready[2];
    ck_assert_int_eq(pipe(ready), 0);
    mkdir(folder, 0777);
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        umask(0);
        struct master master = {.base = event_base_new()};
        int lock = control_lock(folder, &err);
        REQUIRE(lock >= 0);
        master.server = control_serve(folder, master.base, answer, &master, &err);
        REQUIRE(master.server != NULL && write(ready[1], "", 1) == 1);
        event_base_dispatch(master.base);
        control_close(master.server);
        control_discard_lock(folder, lock);
        _exit(0);
    }
    close(ready[1]);
    ck_assert_int_eq(read(ready[0], (char[1]){0}, 1), 1);
    close(ready[0]);
    return pid;
}

static json_t *command(const char *name)
{
    return json_pack("{s:s}", "command", name);
}

static void assert_answers(json_t *reply, const char *name)
{
    ck_assert_msg(reply != NULL, "%s", err.text);
    ck_assert_str_eq(text_in(json_object_get(reply, "asked"), "command"), name);
    json_decref(reply);
}

static void assert_state(const char *folder, const char *state)
{
    json_t *status = control_status(folder, &err);
    ck_assert_msg(status != NULL, "%s", err.text);
    ck_assert_str_eq(text_in(status, "state"), state);
    json_decref(status);
}

START_TEST(the_socket_is_the_owners_alone_whatever_the_umask)
{
    start_master(scratch_path("run"));
    struct stat about;
    ck_assert_int_eq(stat(scratch_path("run/" SOCKET_FILE), &about), 0);
    ck_assert_uint_eq(about.st_mode, S_IFSOCK | 0600);
}
END_TEST

/* Each length up to and past that of a socket's address. */
START_TEST(a_folder_may_have_a_path_of_any_length)
{
    for (int length = 1; length < 130; length++) {
        char *folder = text_new("%s%0*d", scratch_path(""), length, 0);
        pid_t master = start_master(folder);
        assert_answers(control_ask(folder, command("stop"), NULL, &err), "stop");
        ck_assert_int_eq(waitpid(master, NULL, 0), master);
        ck_assert_msg(rmdir(folder) == 0, "the socket or the lock was left behind");
        free(folder);
    }
}
END_TEST

START_TEST(a_held_folder_is_refused_until_its_master_dies)
{
    const char *folder = scratch_path("run");
    pid_t master = start_master(folder);
    ck_assert(control_is_held(folder));
    ck_assert_int_eq(control_lock(folder, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.text, "a live run is using"));

    kill(master, SIGKILL);
    waitpid(master, NULL, 0);
    ck_assert(!control_is_held(folder));
    ck_assert_ptr_null(control_ask(folder, command("stop"), NULL, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "no run is live"));
    start_master(folder); /* over the dead one's socket */
    assert_state(folder, "running");
}
END_TEST

/* Of a master on another machine, NFS shows only its locks on regular files. */
START_TEST(the_lock_is_on_a_regular_file_that_is_open_for_writing)
{
    const char *folder = scratch_path("run");
    mkdir(folder, 0777);
    scratch_file("run/" STATUS_FILE, "{\"state\": \"running\"}");
    int elsewhere = open(scratch_file("run/" EVENTS_FILE, "{}\n"), O_RDWR);
    ck_assert_int_eq(flock(elsewhere, LOCK_EX | LOCK_NB), 0);
    assert_state(folder, "running");
    ck_assert_int_eq(control_lock(folder, &err), -1);

    ck_assert_int_eq(flock(elsewhere, LOCK_UN), 0);
    int lock = control_lock(folder, &err);
    ck_assert_int_eq(fcntl(lock, F_GETFL) & O_ACCMODE, O_RDWR);
    ck_assert_int_eq(flock(elsewhere, LOCK_SH | LOCK_NB), -1);
    control_discard_lock(folder, lock);
    ck_assert_msg(control_is_held(folder), "a log with events was discarded");
}
END_TEST

START_TEST(without_a_master_the_status_comes_from_the_folder)
{
    const char *folder = scratch_path("run");
    mkdir(folder, 0777);
    ck_assert_ptr_null(control_status(folder, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "is not a run's folder"));
    int lock = control_lock(folder, &err);
    assert_state(folder, "starting");
    scratch_file("run/" STATUS_FILE, "{\"state\": \"running\"}");
    assert_state(folder, "running");
    close(lock);
    assert_state(folder, "interrupted");
    scratch_file("run/" STATUS_FILE, "{\"state\": \"finished\"}");
    assert_state(folder, "finished");
    scratch_file("run/" STATUS_FILE, "{\"state\": \"fini");
    ck_assert_ptr_null(control_status(folder, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "is damaged"));
}
END_TEST

START_TEST(a_connection_goes_on_after_a_payload_and_after_nonsense)
{
    const char *folder = scratch_path("run");
    start_master(folder);
    int connection = control_connect(folder, &err);
    struct bytes payload = {0};
    assert_answers(control_exchange(connection, command("peek"), &payload, &err), "peek");
    ck_assert_uint_eq(payload.size, PAYLOAD_SIZE);

    json_t *refusal = control_exchange(connection, json_pack("[i]", 1), &payload, &err);
    ck_assert_int_eq((int)number_in(refusal, "exit"), STATUS_BAD_INPUT);
    assert_answers(control_exchange(connection, command("status"), &payload, &err), "status");
    ck_assert_uint_eq(payload.size, 0);
    json_decref(refusal);
    bytes_free(&payload);
}
END_TEST

START_TEST(askers_that_idle_leave_or_never_read_block_nobody)
{
    static const char peek[] = "{\"command\": \"peek\"}\n";
    const char *folder = scratch_path("run");
    start_master(folder);
    for (int i = 0; i < 100; i++) {
        int connection = control_connect(folder, &err);
        ck_assert_int_ge(connection, 0);
        if (i % 25 < 2)
            send(connection, peek, strlen(peek), MSG_NOSIGNAL);
        if (i % 25 == 0)
            close(connection);
    }
    assert_answers(control_ask(folder, command("drain"), NULL, &err), "drain");
}
END_TEST

SUITE(control)
{
    tcase_add_test(tests, the_socket_is_the_owners_alone_whatever_the_umask);
    tcase_add_test(tests, a_folder_may_have_a_path_of_any_length);
    tcase_add_test(tests, a_held_folder_is_refused_until_its_master_dies);
    tcase_add_test(tests, the_lock_is_on_a_regular_file_that_is_open_for_writing);
    tcase_add_test(tests, without_a_master_the_status_comes_from_the_folder);
    tcase_add_test(tests, a_connection_goes_on_after_a_payload_and_after_nonsense);
    tcase_add_test(tests, askers_that_idle_leave_or_never_read_block_nobody);
}
