/* Addresses and networks from text that a test knows to be valid. */
#pragma once

#include "base/address.h"

reeve_address test_address(const char *text);
reeve_network test_network(const char *text);
