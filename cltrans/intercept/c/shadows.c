/* A kernel's transformed version, which is made when the program first launches it on a device. */
#include "layer.h"

/* The server's answer. Two more fields follow for each variant: its entry, and its steps. */
enum { ID, ROLES, SOURCE, KINDS, MOST_ARGUMENTS, VARIANTS };

void tell_server(const shadow *s, const char *what, const char *detail)
{
    field news[] = {text_field(what), text_field(s->id), text_field(detail)};
    message nothing = ask_server(news, 3);
    free_message(&nothing);
}

static message ask_about(const kernel *k, cl_device_id device)
{
    const program *p = k->program;
    char platform[256] = "", name[256] = "", driver[256] = "";
    cl_platform_id owner = NULL;
    if (!clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &owner, NULL))
        clGetPlatformInfo(owner, CL_PLATFORM_NAME, sizeof platform, platform, NULL);
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof driver, driver, NULL);
    const char *origin = p->source && p->options ? "source" : p->is_binary ? "binary" : "other";
    if (may_have_added_options())
        origin = "environment";
    field question[] = {
        text_field("kernel"), text_field(k->name), text_field(origin), text_field(p->source),
        text_field(p->options), text_field(p->folder), text_field(p->built_at), text_field(platform),
        text_field(name), text_field(driver),
    };
    return ask_server(question, sizeof question / sizeof *question);
}

static bool read_plan(shadow *s)
{
    const field *fields = s->answer.fields;
    size_t count = (s->answer.count - VARIANTS) / 2;
    cltrans_variant *variants = allocated(count * sizeof *variants);
    s->plan = (cltrans_plan){fields[KINDS].bytes, variants, 0, strtoul(fields[MOST_ARGUMENTS].bytes, NULL, 10), 0};
    for (const field *own = &fields[VARIANTS]; variants && s->plan.count < count; own += 2) {
        const int64_t(*rows)[4] = own[1].bytes;
        size_t length = own[1].size / sizeof *rows;
        cltrans_step *steps = allocated(length * sizeof *steps);
        if (!steps)
            return false;
        for (size_t at = 0; at < length; at++)
            steps[at] = (cltrans_step){(cltrans_op)rows[at][0], rows[at][1], rows[at][2], rows[at][3]};
        variants[s->plan.count++] = (cltrans_variant){own[0].bytes, steps, length, ""};
        s->plan.most_steps = length > s->plan.most_steps ? length : s->plan.most_steps;
    }
    return s->plan.count > 0;
}

static void build(shadow *s, const kernel *k, cl_command_queue queue)
{
    const char *lines[] = {s->answer.fields[SOURCE].bytes, NULL};
    cl_context context = NULL;
    cl_int status = clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    s->stamps = allocated(k->count * sizeof *s->stamps);
    if (status || !s->stamps || !read_plan(s) || strlen(s->plan.kinds) != k->count)
        return;
    /* Its warnings are the original's, which the user has seen. */
    s->program = cltrans_build(context, s->device, lines, k->program->options, "-w", &status);
    if (!status)
        s->planned = cltrans_create_kernel(s->program, &s->plan, &status);
}

static shadow *new_shadow(const kernel *k, cl_device_id device, cl_command_queue queue)
{
    shadow *s = allocated(sizeof *s + strlen(k->name));
    pthread_mutexattr_t recursive; /* a driver may call the program back from within a launch */
    if (!s)
        return NULL;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&s->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    s->name = (char *)(s + 1);
    cltrans_copy(s->name, k->name, strlen(k->name));
    s->device = device;
    s->answer = ask_about(k, device);
    s->id = s->answer.count > ID ? s->answer.fields[ID].bytes : "";
    if (s->answer.count > ROLES && s->answer.fields[ROLES].size == k->count && k->count)
        s->roles = s->answer.fields[ROLES].bytes;
    if (s->answer.count > VARIANTS) {
        build(s, k, queue);
        if (!s->planned)
            tell_server(s, "failed", "the driver rejected the transformed source");
    }
    return s;
}

shadow *shadow_of(kernel *k, cl_command_queue queue)
{
    cl_device_id device;
    program *p = k->program;
    shadow *s = k->shadow;
    if (clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL))
        return NULL;
    if (s && s->device == device)
        return s;
    pthread_mutex_lock(&p->lock);
    for (s = p->shadows; s && (s->device != device || strcmp(s->name, k->name) != 0);)
        s = s->next;
    if (!s) {
        s = new_shadow(k, device, queue);
        if (s) {
            s->next = p->shadows;
            p->shadows = s;
        }
    }
    pthread_mutex_unlock(&p->lock);
    k->shadow = s;
    return s;
}

/* Releases the shadow's kernels. True if one is still queued, which only a build can tell. */
bool release_and_probe(shadow *s, const char *options)
{
    char *quiet = s->has_run ? formatted("%s -w", options) : NULL;
    cltrans_release_kernel(s->planned);
    s->planned = NULL;
    cl_int status = quiet ? clBuildProgram(s->program, 1, &s->device, quiet, NULL, NULL) : CL_SUCCESS;
    free(quiet);
    return status == CL_INVALID_OPERATION;
}

void free_shadows(shadow *first)
{
    for (shadow *s = first, *next; s; s = next) {
        next = s->next;
        cltrans_release_kernel(s->planned);
        if (s->program)
            clReleaseProgram(s->program);
        for (size_t at = 0; at < s->plan.count; at++)
            free((void *)s->plan.variants[at].steps);
        free((void *)s->plan.variants);
        free(s->stamps);
        free_message(&s->answer);
        pthread_mutex_destroy(&s->lock);
        free(s);
    }
}
