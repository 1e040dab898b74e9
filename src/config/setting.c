#include "config/setting.h"

static uint64_t bit_of(const reeve_setting *table, const reeve_setting *setting)
{
    return (uint64_t)1 << (setting - table);
}

static size_t count_of(const void *list)
{
    REEVE_LIST(char) any;
    memcpy(&any, list, sizeof any);
    return any.count;
}

static bool parse_into(const reeve_value *value, void *section, reeve_error *error)
{
    const reeve_setting *setting = value->setting;
    void *member = (char *)section + setting->offset;
    if (!setting->list) {
        return setting->type->parse(value, member, error);
    }
    size_t size = setting->type->size;
    void *place = size > 0 ? reeve_pool_append(value->pool, member, size) : member;
    return setting->type->parse(value, place, error) &&
           (count_of(member) <= REEVE_CONFIG_LIST_MAX ||
            REEVE_FAIL(error, "has more than %d values; keep fewer", REEVE_CONFIG_LIST_MAX));
}

bool reeve_setting_store(const reeve_setting *table, const reeve_value *value, void *section,
                         reeve_error *error)
{
    reeve_config_head *head = section;
    head->given |= bit_of(table, value->setting);
    return parse_into(value, section, error);
}

bool reeve_setting_store_defaults(const reeve_setting *table, reeve_pool *pool, void *section,
                                  reeve_error *error)
{
    const reeve_config_head *head = section;
    for (const reeve_setting *setting = table; setting->name; setting++) {
        reeve_value value = {setting, setting->fallback, "/", pool};
        if (setting->fallback && !(head->given & bit_of(table, setting)) &&
            !parse_into(&value, section, error)) {
            return REEVE_FAIL(error, "the default of %s %s", setting->name, error->text);
        }
    }
    return true;
}

bool reeve_setting_is_given(const reeve_setting *table, const char *name, const void *section)
{
    const reeve_config_head *head = section;
    const reeve_setting *setting = reeve_setting_find(table, name);
    return setting && (head->given & bit_of(table, setting));
}

const reeve_setting *reeve_setting_find(const reeve_setting *table, const char *name)
{
    for (const reeve_setting *setting = table; setting->name; setting++) {
        if (strcmp(setting->name, name) == 0) {
            return setting;
        }
    }
    return NULL;
}
