/* The parts of URLs as logs hold them. */
#pragma once

#include "base/span.h"

/* Removes "SCHEME://HOST:PORT" from the front, if it is there, and returns the host and port. */
reeve_span reeve_url_take_authority(reeve_span *url);

/* Without the port and a closing dot. */
reeve_span reeve_url_host(reeve_span authority);
