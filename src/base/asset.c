#include "base/asset.h"

const reeve_asset *reeve_asset_find(const reeve_asset *table, const char *name)
{
    for (; table->name; table++) {
        if (strcmp(table->name, name) == 0) {
            return table;
        }
    }
    return NULL;
}
