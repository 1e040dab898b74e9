/* A file with given contents that lives in memory, for code that takes a path. */
#pragma once

#include "base/span.h"

/* The path is valid until the next call. */
const char *scratch_file(reeve_span contents);
