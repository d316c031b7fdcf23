/* An OpenCL loader layer. The program keeps its own objects, and sees only those. Beside each
   kernel that it launches stands a shadow: the transformed kernel, in a program of ours. */
#ifndef CLTRANS_LAYER_H
#define CLTRANS_LAYER_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "runtime.h"

/* ---- layer.c: what the command asked for, and the loader's table. ---- */

typedef void (*function)(void);
typedef struct { function *entries; cl_uint count; } dispatch;

extern const char *session_folder;
extern bool is_timing;

void set_hook(dispatch *table, cl_uint place, function hook);
#define HOOK(table, name) set_hook(table, place_of_##name, (function)(type_of_##name){on_##name})

uint64_t nanoseconds(void);
void *allocated(size_t size); /* zeros, or null */
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* ---- platforms.c ---- */

void install_platforms(dispatch *table);

/* ---- objects.c: our records of the program's objects, by handle. ---- */

typedef enum { PROGRAM, KERNEL, QUEUE } kind;

typedef struct object {
    struct object *next;
    kind kind;
    void *handle;
    int references; /* the program's, and for a program also its kernels' */
} object;

void add_object(kind which, object *record, void *handle);
void *find_object(kind which, void *handle);
void retain_object(kind which, void *handle);
void *release_object(kind which, void *handle); /* the record, if that was the last reference */
void install_objects(void);

/* ---- server.c: questions to the process that transforms. ---- */

typedef struct { const void *bytes; size_t size; } field;
typedef struct { size_t count; field *fields; } message; /* a null follows each field */

static inline field text_field(const char *text) { return (field){text, text ? strlen(text) : 0}; }
message ask_server(const field *fields, size_t count); /* with no fields if anything fails */
void free_message(message *answer);

/* ---- programs.c, kernels.c ---- */

typedef struct shadow shadow;

typedef struct {
    object object;
    pthread_mutex_t lock;
    bool is_binary, was_built;
    char *source; /* null where that is not known */
    char *options, *folder, *built_at;
    atomic_int kernels;
    shadow *shadows;
} program;

bool may_have_added_options(void);

typedef struct {
    size_t size;
    unsigned char *bytes; /* null for local memory, and for a null buffer */
    uint64_t stamp;       /* changes with the meaning of the bytes; 0 if they are not known */
    uint64_t releases;    /* how many objects were gone when it was set; a new one may reuse a handle */
} argument;

typedef struct {
    object object;
    program *program;
    _Atomic(shadow *) shadow; /* of its last launch */
    bool has_unseen_settings;
    char *name;
    cl_uint count;
    argument arguments[];
} kernel;

void release_program(cl_program handle);
void install_programs(dispatch *table);
bool has_all_arguments(const kernel *k);
void install_kernels(dispatch *table);

/* ---- shadows.c, launches.c ---- */

enum { MOST_SHAPES = 256 };

struct shadow {
    shadow *next;
    char *name;
    cl_device_id device;
    message answer;    /* which holds the strings below */
    const char *id;    /* what the server calls it */
    const char *roles; /* a letter a parameter, if the server wants to hear of launches */
    pthread_mutex_t lock;
    cl_program program;
    cltrans_plan plan;
    cltrans_kernel *planned; /* null where the original runs */
    uint64_t *stamps;        /* of the arguments that it has */
    bool has_run, has_run_new_code;
    atomic_bool has_met_unknown_arguments;
    size_t shape_count;
    uint64_t shapes[MOST_SHAPES]; /* that the server has heard of */
};

typedef struct {
    cl_command_queue queue;
    cl_uint rank;
    const size_t *offset, *size, *group;
    cl_uint wait_count;
    const cl_event *waits;
} launch;

shadow *shadow_of(kernel *k, cl_command_queue queue);
void tell_server(const shadow *s, const char *what, const char *detail);
bool release_and_probe(shadow *s, const char *options);
void free_shadows(shadow *first);
void install_launches(dispatch *table);

/* ---- captures.c: copies of a launch's arguments. ---- */

typedef struct capture capture;

uint64_t shape_of(const shadow *s, const kernel *k, const launch *given);
capture *begin_capture(shadow *s, const kernel *k, launch *given, uint64_t shape);
void end_capture(capture *c, bool is_launched);

/* ---- timing.c, queues.c, transfers.c ---- */

/* Takes the event, or a reference to it if it goes on to the program. Takes the label. */
void watch(cl_event own, cl_event *wanted, char *label);
void collect_times(void);
void log_build(uint64_t start);
void install_timing(dispatch *table);
void install_queues(dispatch *table);
void install_transfers(dispatch *table);

#endif
