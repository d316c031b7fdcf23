/* Each question has a connection of its own, so threads, forks and closed descriptors do no harm.
   A message is the number of its fields, and then each field after its size. */
#include "layer.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 300, MOST_FIELDS = 1 << 16 };

static atomic_bool has_hung;

static bool moved(int socket, const void *bytes, size_t size, bool is_sending)
{
    for (char *at = (char *)bytes; size;) {
        ssize_t count = is_sending ? send(socket, at, size, MSG_NOSIGNAL) : recv(socket, at, size, 0);
        if (count < 0 && errno == EAGAIN)
            has_hung = true;
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        at += count < 0 ? 0 : count;
        size -= count < 0 ? 0 : (size_t)count;
    }
    return true;
}

static bool sent(int socket, const field *fields, uint64_t count)
{
    bool is_whole = moved(socket, &count, sizeof count, true);
    for (size_t at = 0; is_whole && at < count; at++) {
        uint64_t size = fields[at].size;
        is_whole = moved(socket, &size, sizeof size, true) && moved(socket, fields[at].bytes, size, true);
    }
    return is_whole;
}

static message received(int socket)
{
    message answer = {0, NULL};
    uint64_t count = 0, size = 0;
    if (!moved(socket, &count, sizeof count, false) || count > MOST_FIELDS)
        return answer;
    answer.fields = allocated(count * sizeof(field));
    while (answer.fields && answer.count < count) {
        char *bytes = moved(socket, &size, sizeof size, false) ? allocated(size) : NULL;
        answer.fields[answer.count++] = (field){bytes, size};
        if (!bytes || !moved(socket, bytes, size, false))
            free_message(&answer);
    }
    return answer;
}

message ask_server(const field *fields, size_t count)
{
    static const char name[] = "/socket";
    message answer = {0, NULL};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct timeval patience = {PATIENCE_SECONDS, 0};
    size_t length = strlen(session_folder);
    if (has_hung || length + sizeof name > sizeof address.sun_path)
        return answer;
    int programs_errno = errno, connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), status;
    if (connection >= 0) {
        cltrans_copy(address.sun_path, session_folder, length);
        cltrans_copy(address.sun_path + length, name, sizeof name);
        setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        do
            status = connect(connection, (struct sockaddr *)&address, sizeof address);
        while (status && errno == EINTR);
        if (!status && sent(connection, fields, count))
            answer = received(connection);
        close(connection);
    }
    errno = programs_errno;
    return answer;
}

void free_message(message *answer)
{
    for (size_t at = 0; at < answer->count; at++)
        free((void *)answer->fields[at].bytes);
    free(answer->fields);
    *answer = (message){0, NULL};
}
