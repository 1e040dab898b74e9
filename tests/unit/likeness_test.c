/* Which components two nodes take for one. */
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "patrol/likeness.h"
#include "scratch_folder.h"
#include "test.h"

static const reeve_vantage here = {"boot 1", "net 1", "root 1", NULL};
static const reeve_vantage container = {"boot 1", "net 2", "root 2", NULL};
static const reeve_vantage there = {"boot 2", "net 3", "root 3", NULL};

static json_int_t likeness(const char *settings, const reeve_vantage *vantage)
{
    static reeve_config_flags flags;
    char text[512];
    snprintf(text, sizeof text, "command scan { run = {scan} }\ncomponent a { %s }", settings);
    reeve_config_flags_init(&flags, REEVE_FLAGS_STATE, NULL);
    flags.file = "test.conf";
    scratch_write(flags.file, text);
    scratch_write("www/index.php", "");
    scratch_write("copy/index.php", "");
    reeve_error error;
    reeve_components components;
    reeve_config *config = reeve_config_load(&flags, &error);
    assert_non_null(config);
    assert_true(reeve_components_list(config, &config->pool, &components, &error));
    json_int_t result = reeve_likeness_of(&components.items[0], vantage, &config->pool);
    reeve_config_free(config);
    return result;
}

static bool is_one(const char *settings, const reeve_vantage *a, const reeve_vantage *b)
{
    return likeness(settings, a) != 0 && likeness(settings, a) == likeness(settings, b);
}

TEST(only_what_looks_the_same_from_both_nodes_is_one)
{
    const struct {
        const char *settings;
        bool with_container, with_other_machine;
    } cases[] = {{"path = www", true, false},
                 {"path = www commands = {scan}", true, false},
                 {"path = www pages = {'https://a.test/'}", true, false},
                 {"path = missing", false, false},
                 {"commands = {scan}", false, false},
                 {"pages = {'https://{name}.test/'}", true, true},
                 {"pages = {'https://a.test/'} page_address = '192.0.2.1:443'", true, true},
                 {"pages = {'https://a.test/'} page_address = '127.0.0.1:443'", false, false},
                 {"pages = {'https://a.test/', 'http://localhost:8080/'}", false, false},
                 {"pages = {'http://[::1]/'}", false, false},
                 {"path = www shared = true", true, true},
                 {"pages = {'https://a.test/'} shared = false", false, false}};
    for (size_t i = 0; i < REEVE_COUNT(cases); i++) {
        assert_int_equal(is_one(cases[i].settings, &here, &container), cases[i].with_container);
        assert_int_equal(is_one(cases[i].settings, &here, &there), cases[i].with_other_machine);
    }
    assert_true(likeness("path = www", &here) != likeness("path = copy", &here));
    assert_true(likeness("path = www", &here) != likeness("path = www commands = {scan}", &here));
}

/* The scratch folder's device appears as that mount. */
static reeve_vantage mounting(reeve_vantage vantage, const char *type_and_source)
{
    struct stat status;
    assert_int_equal(stat(".", &status), 0);
    char text[512];
    snprintf(text, sizeof text,
             "22 1 999:1 / / rw,relatime shared:1 - ext4 /dev/vda1 rw\n"
             "81 22 %u:%u / /srv/my\\040sites rw,relatime shared:40 - %s rw,vers=4.2\n",
             major(status.st_dev), minor(status.st_dev), type_and_source);
    FILE *mounts = fmemopen(text, strlen(text), "r");
    vantage.shares = reeve_shares_read(mounts);
    fclose(mounts);
    return vantage;
}

TEST(a_folder_is_one_on_two_machines_that_mount_the_same_share)
{
    const char *const mounts[][2] = {{"nfs4 files:/www", "nfs4 files:/www"},
                                     {"nfs4 files:/www1", "nfs4 files:/www2"},
                                     {"ext4 /dev/vdb", "ext4 /dev/vdb"}};
    for (size_t i = 0; i < REEVE_COUNT(mounts); i++) {
        reeve_vantage a = mounting(here, mounts[i][0]);
        reeve_vantage b = mounting(there, mounts[i][1]);
        assert_int_equal(is_one("path = www", &a, &b), i == 0);
        json_decref(a.shares);
        json_decref(b.shares);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(only_what_looks_the_same_from_both_nodes_is_one),
        TEST_IN_FOLDER(a_folder_is_one_on_two_machines_that_mount_the_same_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
