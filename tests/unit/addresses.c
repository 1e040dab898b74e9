#include "addresses.h"

#include "test.h"

reeve_address test_address(const char *text)
{
    reeve_address address;
    assert_true(reeve_address_parse(reeve_span_of(text), &address));
    return address;
}

reeve_network test_network(const char *text)
{
    reeve_network network;
    assert_true(reeve_network_parse(reeve_span_of(text), &network));
    return network;
}
