/* The device's time for each command, as a line in the session's file `times`. Events are looked
   at when the program has waited, and when many have gathered, so nothing here ever waits. */
#include "layer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { FEWEST_WAITING = 256 };

typedef struct {
    cl_event event;
    uint64_t enqueued_at;
    char *label;
} command;

static pthread_mutex_t times_lock = PTHREAD_MUTEX_INITIALIZER;
static command *commands;
static size_t command_count, command_room;
static pid_t timed_process; /* a fork has the events too, but cannot use them */

static void append(const char *lines, size_t size)
{
    int programs_errno = errno;
    char *path = formatted("%s/times", session_folder);
    int file = path && size ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file >= 0) {
        (void)!write(file, lines, size);
        close(file);
    }
    free(path);
    errno = programs_errno;
}

void log_build(uint64_t start)
{
    char *line = formatted("%d\t0\t%" PRIu64 "\t%" PRIu64 "\tbuild\n", getpid(), start, nanoseconds() - start);
    append(line, line ? strlen(line) : 0);
    free(line);
}

/* False while the command is still to end. */
static bool written(const command *c, FILE *lines)
{
    cl_int state = CL_COMPLETE;
    cl_ulong queued, start, end;
    cl_command_queue queue = NULL;
    if (clGetEventInfo(c->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) || state)
        return state <= CL_COMPLETE;
    clGetEventInfo(c->event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    if (!clGetEventProfilingInfo(c->event, CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued, NULL)
        && !clGetEventProfilingInfo(c->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL)
        && !clGetEventProfilingInfo(c->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) && start <= end)
        (void)fprintf(lines, "%d\t%" PRIuPTR "\t%" PRIu64 "\t%" PRIu64 "\t%s\n", timed_process, (uintptr_t)queue,
                      c->enqueued_at + (start > queued ? start - queued : 0), end - start, c->label);
    return true;
}

static void collect(void)
{
    char *text = NULL;
    size_t size = 0, kept = 0;
    FILE *lines = command_count && timed_process == getpid() ? open_memstream(&text, &size) : NULL;
    if (!lines)
        return;
    for (size_t at = 0; at < command_count; at++) {
        if (written(&commands[at], lines)) {
            clReleaseEvent(commands[at].event);
            free(commands[at].label);
        } else {
            commands[kept++] = commands[at];
        }
    }
    command_count = kept;
    if (!fclose(lines))
        append(text, size);
    free(text);
}

void collect_times(void)
{
    pthread_mutex_lock(&times_lock);
    collect();
    pthread_mutex_unlock(&times_lock);
}

static bool has_room(void)
{
    if (timed_process != getpid()) {
        if (!timed_process) /* now, so that it runs before the driver's own */
            (void)atexit(collect_times);
        timed_process = getpid();
        command_count = 0;
    }
    if (command_count < command_room)
        return true;
    collect();
    if (2 * command_count >= command_room) {
        size_t more = command_room ? 2 * command_room : FEWEST_WAITING;
        command *larger = realloc(commands, more * sizeof *commands);
        commands = larger ? larger : commands;
        command_room = larger ? more : command_room;
    }
    return command_count < command_room;
}

void watch(cl_event own, cl_event *wanted, char *label)
{
    cl_ulong queued = 0, end = 0;
    uint64_t enqueued_at = nanoseconds();
    if (wanted) {
        *wanted = own;
        clRetainEvent(own);
    }
    /* A blocking command is over by now. */
    if (!clGetEventProfilingInfo(own, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL)
        && !clGetEventProfilingInfo(own, CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued, NULL) && queued < end)
        enqueued_at -= end - queued;
    pthread_mutex_lock(&times_lock);
    bool is_kept = label && has_room();
    if (is_kept)
        commands[command_count++] = (command){own, enqueued_at, label};
    pthread_mutex_unlock(&times_lock);
    if (!is_kept) {
        clReleaseEvent(own);
        free(label);
    }
}

static cl_int on_clFinish(cl_command_queue queue)
{
    cl_int status = clFinish(queue);
    collect_times();
    return status;
}

static cl_int on_clWaitForEvents(cl_uint event_count, const cl_event *events)
{
    cl_int status = clWaitForEvents(event_count, events);
    collect_times();
    return status;
}

void install_timing(dispatch *table)
{
    HOOK(table, clFinish);
    HOOK(table, clWaitForEvents);
}
