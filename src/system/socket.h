/* Listening TCP sockets. */
#pragma once

#include "base/endpoint.h"

/*
 * A socket that does not block and closes on exec, or -1 with errno set. Port 0 takes a free one,
 * which is stored in `endpoint`. As in nginx, an IPv6 socket takes no IPv4 connections.
 */
int reeve_socket_listen(reeve_endpoint *endpoint);
