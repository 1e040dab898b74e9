#include "config/file.h"

#include <confuse.h>

#include "config/setting.h"
#include "config/syntax.h"

/* libConfuse hands its callbacks no pointer of ours. */
static struct {
    reeve_config *config;
    const char *folder;
    reeve_error *error;
    void *open_section; /* the struct being filled, once it has a value */
    reeve_syntax_cursor sections;
} reading;

static const reeve_section *section_named(const char *name)
{
    const reeve_section *const *section = reeve_sections;
    while (*section && strcmp((*section)->name, name) != 0) {
        section++;
    }
    return *section;
}

static void *open_section(const reeve_section *section)
{
    if (!reading.open_section) {
        reading.open_section = reeve_pool_allocate(&reading.config->pool, section->size);
    }
    return reading.open_section;
}

__attribute__((format(printf, 2, 0))) static void on_error(cfg_t *cfg, const char *format,
                                                           va_list arguments)
{
    char cause[sizeof reading.error->text];
    vsnprintf(cause, sizeof cause, format, arguments);
    reeve_error_set(reading.error, "%d: %s; docs/configuration.md has the settings and their form",
                    cfg->line, cause);
}

static int fail(int line, const char *subject)
{
    reeve_error_set(reading.error, "%d: %s %s", line, subject, reading.error->text);
    return CFG_FAIL;
}

static int on_value(cfg_t *cfg, cfg_opt_t *option, const char *text, void *result)
{
    /* libConfuse takes a name such as site|root for a path into a section that has ended. */
    if (option < cfg->opts || option >= cfg->opts + cfg_num(cfg)) {
        reeve_error_set(reading.error, "belongs inside its section; move it there");
        return fail(cfg->line, option->name);
    }
    const reeve_section *section = section_named(cfg->name);
    const reeve_setting *table = section ? section->settings : reeve_settings_table;
    void *target = section ? open_section(section) : reading.config;
    reeve_value value = {reeve_setting_find(table, option->name), text, reading.folder,
                         &reading.config->pool};
    *(const char **)result = text;
    /* Its own copy of a list is of no use here, and would grow by one realloc a value. */
    option->flags |= CFGF_RESET;
    if (!value.setting->list && reeve_setting_is_given(table, option->name, target)) {
        reeve_error_set(reading.error, "is set twice; keep one");
        return fail(cfg->line, option->name);
    }
    return reeve_setting_store(table, &value, target, reading.error)
               ? CFG_SUCCESS
               : fail(cfg->line, option->name);
}

static int on_section_end(cfg_t *cfg, cfg_opt_t *option)
{
    (void)cfg;
    const reeve_section *section = section_named(option->name);
    reeve_pool *pool = &reading.config->pool;
    reeve_config_head *head = open_section(section);
    reading.open_section = NULL;
    head->line = reeve_syntax_pass_section(&reading.sections);
    if (cfg_opt_size(option) > REEVE_CONFIG_SECTIONS_MAX) {
        reeve_error_set(reading.error, "has more than %d sections; keep fewer",
                        REEVE_CONFIG_SECTIONS_MAX);
        return fail(head->line, section->name);
    }
    cfg_t *ended = cfg_opt_getnsec(option, cfg_opt_size(option) - 1);
    reeve_value title = {section->title, cfg_title(ended), reading.folder, pool};
    if (!section->title->type->parse(&title, &head->name, reading.error)) {
        return fail(head->line, section->name);
    }
    if (!reeve_setting_store_defaults(section->settings, pool, head, reading.error) ||
        (section->check && !section->check(head, reading.error))) {
        return fail(head->line, reeve_pool_format(pool, "%s %s", section->name, head->name));
    }
    void *list = (char *)reading.config + section->offset;
    memcpy(reeve_pool_append(pool, list, section->size), head, section->size);
    return CFG_SUCCESS;
}

typedef REEVE_LIST(cfg_opt_t) option_list;

static void declare(reeve_pool *pool, const reeve_setting *table, option_list *options)
{
    for (const reeve_setting *setting = table; setting->name; setting++) {
        *REEVE_LIST_ADD(pool, options) = (cfg_opt_t)CFG_STR_CB(
            setting->name, NULL, CFGF_NODEFAULT | (setting->list ? CFGF_LIST : 0), on_value);
    }
}

static cfg_opt_t *declare_all(reeve_pool *pool)
{
    option_list all = {0};
    declare(pool, reeve_settings_table, &all);
    for (const reeve_section *const *section = reeve_sections; *section; section++) {
        option_list inner = {0};
        declare(pool, (*section)->settings, &inner);
        *REEVE_LIST_ADD(pool, &inner) = (cfg_opt_t)CFG_END();
        cfg_opt_t *option = REEVE_LIST_ADD(pool, &all);
        *option = (cfg_opt_t)CFG_SEC((*section)->name, inner.items,
                                     CFGF_MULTI | CFGF_TITLE | CFGF_NO_TITLE_DUPES);
        option->validcb = on_section_end;
    }
    *REEVE_LIST_ADD(pool, &all) = (cfg_opt_t)CFG_END();
    return all.items;
}

bool reeve_config_parse(reeve_config *config, reeve_span text, const char *folder,
                        reeve_error *error)
{
    char *prepared = reeve_pool_copy(&config->pool, text);
    if (!reeve_syntax_prepare(prepared, error)) {
        return false;
    }
    cfg_t *cfg = cfg_init(declare_all(&config->pool), CFGF_NONE);
    if (!cfg) {
        return REEVE_FAIL(error, "1: out of memory");
    }
    reading.config = config;
    reading.folder = folder;
    reading.error = error;
    reading.sections = (reeve_syntax_cursor){prepared, 1};
    cfg_set_error_function(cfg, on_error);
    error->text[0] = '\0';
    bool parsed = cfg_parse_buf(cfg, prepared) == CFG_SUCCESS;
    if (!parsed && !error->text[0]) {
        cfg_error(cfg, "a setting's name is missing");
    }
    cfg_free(cfg);
    memset(&reading, 0, sizeof reading);
    return parsed;
}
