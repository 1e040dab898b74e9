/* Writes the other nodes' echoes into the ring that nginx's workers read. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "fleet/state.h"
#include "system/clock.h"
#include "system/file.h"
#include "system/link_folder.h"

static void note(reeve_fleet *fleet, bool succeeded)
{
    reeve_error error;
    if (!succeeded) {
        reeve_error_set(&error,
                        "cannot pass other nodes' visits to nginx in %s: %s; check the folder's "
                        "owner and free space",
                        fleet->host.link->name, strerror(errno));
    }
    reeve_troubles_note(fleet->host.troubles, REEVE_TROUBLE_ECHOES, succeeded, &error);
}

void reeve_echoes_mend(reeve_fleet *fleet)
{
    const reeve_link *link = fleet->host.link;
    if (fleet->ring_file >= 0 && !reeve_folder_lacks(link->folder, REEVE_LINK_ECHOES)) {
        return;
    }
    reeve_descriptor_close(&fleet->ring_file);
    /* nginx remembers how far it has read, so the numbers must keep rising after a restart. */
    fleet->ring = (reeve_echo_ring){REEVE_ECHO_FORMAT,
                                    (uint64_t)reeve_clock_now() * REEVE_ECHO_RING_CAPACITY};
    if (reeve_file_replace(link->folder, REEVE_LINK_ECHOES,
                           (reeve_span){(const char *)&fleet->ring, sizeof fleet->ring},
                           REEVE_LINK_FILE_MODE, &link->owner)) {
        fleet->ring_file =
            openat(link->folder, REEVE_LINK_ECHOES, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    }
    note(fleet, fleet->ring_file >= 0);
}

static bool write_at(const reeve_fleet *fleet, const void *bytes, size_t size, size_t offset)
{
    return pwrite(fleet->ring_file, bytes, size, (off_t)offset) == (ssize_t)size;
}

void reeve_echoes_pass_on(reeve_fleet *fleet, reeve_echo_batch *batch)
{
    if (fleet->ring_file < 0) {
        return;
    }
    reeve_second now = reeve_second_of(reeve_clock_now());
    for (uint32_t i = 0; i < batch->count; i++) {
        batch->echoes[i].heard = now;
    }
    uint64_t next = fleet->ring.next;
    size_t before_wrap =
        REEVE_MIN(batch->count, REEVE_ECHO_RING_CAPACITY - next % REEVE_ECHO_RING_CAPACITY);
    bool written =
        write_at(fleet, batch->echoes, before_wrap * sizeof(reeve_echo),
                 reeve_echo_ring_offset(next)) &&
        write_at(fleet, batch->echoes + before_wrap,
                 (batch->count - before_wrap) * sizeof(reeve_echo), reeve_echo_ring_offset(0));
    fleet->ring.next += written ? batch->count : 0;
    note(fleet, written && write_at(fleet, &fleet->ring, sizeof fleet->ring, 0));
}
