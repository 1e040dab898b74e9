/* Files of web/, compiled into the binaries. */
#pragma once

#include "base/span.h"

/* A NUL follows `content`. A table ends with a NULL name. */
typedef struct {
    const char *name;
    reeve_span content;
} reeve_asset;

extern const reeve_asset reeve_assets_check[];
extern const reeve_asset reeve_assets_dashboard[];
extern const reeve_asset reeve_assets_demo[];
extern const reeve_asset reeve_assets_report[];

/* NULL if the table has no file of that name. */
const reeve_asset *reeve_asset_find(const reeve_asset *table, const char *name);
