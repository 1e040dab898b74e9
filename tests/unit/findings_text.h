/* A probe's findings as one text, to compare with what is expected. */
#pragma once

#include "patrol/findings.h"

/* "KIND SUBJECT; ..." in the summary's order; valid until the next call. */
const char *findings_text(reeve_findings *findings);
