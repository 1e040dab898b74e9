#include "config/flags.h"

#include <stdio.h>

#include "config/setting.h"

static reeve_option option_for(const reeve_setting *setting, reeve_config_flag *flag)
{
    flag->setting = setting;
    if (setting->type == &reeve_value_switch) {
        return (reeve_option){.name = setting->flag, .help = setting->help, .flag = &flag->on};
    }
    int length = snprintf(flag->help, sizeof flag->help, "%s%s", setting->help,
                          setting->list ? "; repeatable" : "");
    for (const char *const *choice = setting->choices; choice && *choice; choice++) {
        length += snprintf(flag->help + length, sizeof flag->help - (size_t)length, "%s%s",
                           choice == setting->choices ? ": " : ", ", *choice);
        length = REEVE_MIN(length, (int)sizeof flag->help - 1);
    }
    if (setting->fallback) {
        snprintf(flag->help + length, sizeof flag->help - (size_t)length, " [%s]",
                 setting->fallback);
    }
    return (reeve_option){.name = setting->flag,
                          .argument = setting->type->name,
                          .help = flag->help,
                          .list = &flag->values};
}

void reeve_config_flags_init(reeve_config_flags *flags, reeve_flag_scope scope,
                             const reeve_option *own)
{
    memset(flags, 0, sizeof *flags);
    size_t count = 0;
    for (const reeve_setting *setting = reeve_settings_table; setting->name; setting++) {
        if (setting->flag &&
            (setting->scope_alone ? setting->scope == scope : setting->scope <= scope)) {
            flags->options[count] = option_for(setting, &flags->given[count]);
            count++;
        }
    }
    flags->options[count++] = (reeve_option){.name = "config",
                                             .argument = "FILE",
                                             .help = "a config file, which the flags override",
                                             .text = &flags->file};
    for (; own && own->name && count < REEVE_CONFIG_FLAGS_MAX; own++) {
        flags->options[count++] = *own;
    }
}

static bool apply(const reeve_config_flag *flag, const char *folder, reeve_config *config,
                  reeve_error *error)
{
    const reeve_setting *setting = flag->setting;
    int count = flag->on ? 1 : flag->values.count;
    if (setting->list && count > 0) {
        memset((char *)config + setting->offset, 0, sizeof(reeve_texts));
    }
    for (int i = 0; i < count; i++) {
        reeve_value value = {setting, flag->on ? "true" : flag->values.values[i], folder,
                             &config->pool};
        if (!reeve_setting_store(reeve_settings_table, &value, config, error)) {
            return REEVE_FAIL(error, "--%s %s", setting->flag, error->text);
        }
    }
    return true;
}

bool reeve_config_flags_apply(const reeve_config_flags *flags, const char *folder,
                              reeve_config *config, reeve_error *error)
{
    /* --upstream and --root each displace whichever of the two the file has. */
    reeve_config_site *site = &config->default_site;
    reeve_config_site from_file = *site;
    site->upstream = (reeve_upstream){0};
    site->root = NULL;
    for (const reeve_config_flag *flag = flags->given; flag->setting; flag++) {
        if (!apply(flag, folder, config, error)) {
            return false;
        }
    }
    if (!site->upstream.url && !site->root) {
        site->upstream = from_file.upstream;
        site->root = from_file.root;
    }
    return true;
}
