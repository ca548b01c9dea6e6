#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "master/cluster/hostfile.h"
#include "tests/support/files.h"
#include "tests/unit/suites.h"

static struct hostfile read_path(const char *path)
{
    struct hostfile file;
    struct error err = {0};
    ck_assert_msg(hostfile_read(path, &file, &err), "%s", err.text);
    return file;
}

START_TEST(reads_every_option)
{
    struct hostfile file =
        read_path(scratch_file("hosts", "# two\n\nalpha\n"
                                        "beta ip=192.0.2.7 lo=ann dx=$HOME/pvm3/lib/pvmd "
                                        "ep=/opt/bin:${HOME}/bin sp=2500 wd=/tmp bx=gdb id=7"));
    ck_assert_int_eq(file.count, 2);
    const struct host_entry *alpha = &file.hosts[0], *beta = &file.hosts[1];
    ck_assert_str_eq(alpha->name, "alpha");
    ck_assert_str_eq(alpha->login, "");
    ck_assert_int_eq(alpha->speed, 1000);
    ck_assert_uint_eq(alpha->line, 3);
    ck_assert_str_eq(beta->address, "192.0.2.7");
    ck_assert_str_eq(beta->login, "ann");
    ck_assert_str_eq(beta->daemon, "$HOME/pvm3/lib/pvmd");
    ck_assert_str_eq(beta->program_path, "/opt/bin:${HOME}/bin");
    ck_assert_int_eq(beta->speed, 2500);
    hostfile_free(&file);
}
END_TEST

START_TEST(a_star_line_replaces_the_defaults)
{
    struct hostfile file = read_path(scratch_file("hosts", "* lo=guest sp=500\na\nb sp=7\n* dx=/pvmd\nc\n"));
    ck_assert_int_eq(file.count, 3);
    ck_assert_str_eq(file.hosts[0].login, "guest");
    ck_assert_int_eq(file.hosts[0].speed, 500);
    ck_assert_str_eq(file.hosts[1].login, "guest");
    ck_assert_int_eq(file.hosts[1].speed, 7);
    ck_assert_str_eq(file.hosts[2].login, "");
    ck_assert_str_eq(file.hosts[2].daemon, "/pvmd");
    ck_assert_int_eq(file.hosts[2].speed, 1000);
    hostfile_free(&file);
}
END_TEST

START_TEST(an_ampersand_defers)
{
    struct hostfile file = read_path(scratch_file("hosts", "&a\n& b\n$c\n$&d\n&*\ne\n*\nf\n"));
    const bool deferred[] = {true, true, false, true, true, false};
    ck_assert_int_eq(file.count, 6);
    for (int i = 0; i < file.count; i++) {
        ck_assert_str_eq(file.hosts[i].name, ((char[]){(char)('a' + i), 0}));
        ck_assert_int_eq(file.hosts[i].deferred, deferred[i]);
    }
    hostfile_free(&file);
}
END_TEST

START_TEST(reads_a_file_as_people_save_it)
{
    struct hostfile file = read_path(scratch_file("hosts", "\xef\xbb\xbf a\tSP=20 # the old one\r\n \r\nb"));
    ck_assert_int_eq(file.count, 2);
    ck_assert_str_eq(file.hosts[0].name, "a");
    ck_assert_int_eq(file.hosts[0].speed, 20);
    ck_assert_str_eq(file.hosts[1].name, "b");
    hostfile_free(&file);
}
END_TEST

static const struct {
    const char *line, *message;
} refusals[] = {
    {"a so=pw", "so=pw"},
    {"* so=ms", "so=ms"},
    {"a sp=0", "from 1 to 1000000"},
    {"a sp=1.5", "from 1 to 1000000"},
    {"a sp=99999999999999999999", "from 1 to 1000000"},
    {"a sp= 5", "no value"},
    {"a sp=5 sp=6", "twice"},
    {"a slots=4", "\"slots=4\" is not an option"},
    {"a b", "\"b\" is not an option"},
    {"sp=5", "must come first"},
    {"&", "must come first"},
    {"ann@a", "lo=LOGIN"},
    {"-v", "option"},
    {"a ip=-v", "option"},
    {"a lo=-v", "option"},
    {"a dx=-v", "option"},
    {"a;b", "not a host name"},
    {"a lo=$USER", "not a login"},
    {"a dx=$(true)", "not a path"},
    {"a dx=`true`", "not a path"},
    {"a dx=${x:-y}", "not a path"},
    {"a ep=/bin|true", "not a list of paths"},
    {"a ep='/bin'", "not a list of paths"},
    {"FIRST", "already on line 1"},
};

START_TEST(refuses_with_line_and_cause)
{
    char *text = text_new("first\n%s\nlast\n", refusals[_i].line);
    struct hostfile file;
    struct error err = {0};
    ck_assert(!hostfile_read(scratch_file("hosts", text), &file, &err));
    ck_assert_msg(strstr(err.text, "hosts:2: ") && strstr(err.text, refusals[_i].message), "%s", err.text);
    free(text);
}
END_TEST

START_TEST(refuses_no_hosts_and_too_many)
{
    struct hostfile file;
    struct error err = {0};
    ck_assert(!hostfile_read(scratch_file("empty", "# none\n* sp=5\n"), &file, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "names no host"));

    char text[(MAX_HOSTS + 1) * sizeof "h000"], *end = text;
    for (int i = 0; i <= MAX_HOSTS; i++)
        end += sprintf(end, "h%d\n", i);
    ck_assert(!hostfile_read(scratch_file("many", text), &file, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "many:257: there are more than 256"));
}
END_TEST

START_TEST(parses_a_lone_line)
{
    struct host_entry host;
    struct error err = {0};
    ck_assert(hostfile_parse_line(" node7 sp=2000 # new", &host, &err));
    ck_assert_str_eq(host.name, "node7");
    ck_assert_int_eq(host.speed, 2000);
    ck_assert(!hostfile_parse_line("", &host, &err));
    ck_assert(!hostfile_parse_line("* sp=5", &host, &err));

    char *long_name = text_new("%0*d", HOST_TEXT_SIZE, 0);
    ck_assert(!hostfile_parse_line(long_name, &host, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "too long"));
    free(long_name);
}
END_TEST

static const char *const examples[] = {"hostfiles/lab", "hostfiles/mixed", "hostfiles/no-root",
                                       "hostfiles/wireguard"};

START_TEST(reads_the_examples)
{
    struct hostfile file = read_path(source_path(examples[_i]));
    ck_assert_int_ge(file.count, 3);
    hostfile_free(&file);
}
END_TEST

SUITE(hostfile)
{
    tcase_add_test(tests, reads_every_option);
    tcase_add_test(tests, a_star_line_replaces_the_defaults);
    tcase_add_test(tests, an_ampersand_defers);
    tcase_add_test(tests, reads_a_file_as_people_save_it);
    tcase_add_loop_test(tests, refuses_with_line_and_cause, 0, COUNT_OF(refusals));
    tcase_add_test(tests, refuses_no_hosts_and_too_many);
    tcase_add_test(tests, parses_a_lone_line);
    tcase_add_loop_test(tests, reads_the_examples, 0, COUNT_OF(examples));
}
