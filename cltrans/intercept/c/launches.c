/* A launch takes the shadow's plan where it can, and else the program's own kernel. */
#include "layer.h"

#include <inttypes.h>

/* All the program's kernels of one name share the shadow, so it gets the arguments that differ. */
static cl_int launch_shadow(shadow *s, const kernel *k, const launch *l, cl_event *event)
{
    cl_int status = CL_SUCCESS;
    for (cl_uint at = 0; at < k->count && !status; at++) {
        const argument *a = &k->arguments[at];
        if (s->stamps[at] != a->stamp)
            status = cltrans_set_arg(s->planned, at, a->size, a->bytes);
        s->stamps[at] = status ? 0 : a->stamp;
    }
    if (!status)
        status = cltrans_enqueue(l->queue, s->planned, l->rank, l->offset, l->size, l->group, l->wait_count,
                                 l->waits, event);
    bool is_new_code = s->plan.count == 1 || strcmp(s->planned->last.entry ? s->planned->last.entry : "", s->name) != 0;
    s->has_run = true;
    if (!status && is_new_code && !s->has_run_new_code) {
        s->has_run_new_code = true;
        tell_server(s, "ran", s->planned->last.entry);
    }
    return status;
}

static cl_int on_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel handle, cl_uint rank,
                                        const size_t *offset, const size_t *size, const size_t *group, EVENTS)
{
    launch l = {queue, rank, offset, size, group, wait_count, waits};
    kernel *k = find_object(KERNEL, handle);
    shadow *s = k && rank >= 1 && rank <= 3 && size ? shadow_of(k, queue) : NULL;
    cl_event own = NULL, *given = is_timing ? &own : event;
    capture *copies = NULL;
    uint64_t shape = 0;
    cl_int status = CLTRANS_NO_VARIANT;
    bool is_wanted = s && (s->planned || s->roles), is_known = is_wanted && has_all_arguments(k);
    if (is_known) {
        pthread_mutex_lock(&s->lock);
        if (s->roles) {
            shape = shape_of(s, k, &l);
            copies = begin_capture(s, k, &l, shape);
        }
        if (s->planned)
            status = launch_shadow(s, k, &l, given);
        pthread_mutex_unlock(&s->lock);
    }
    /* After these two the kernel has run. Any other error must be the original's own. */
    if (status == CLTRANS_OVERFLOW || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        status = status == CLTRANS_OVERFLOW ? CL_OUT_OF_RESOURCES : status;
    else if (status)
        status = clEnqueueNDRangeKernel(queue, handle, rank, offset, size, group, l.wait_count, l.waits, given);
    end_capture(copies, !status);
    if (is_wanted && !is_known && !status && !atomic_exchange(&s->has_met_unknown_arguments, true))
        tell_server(s, "failed", "it takes shared virtual memory, or an argument that an extension sets");
    if (own)
        watch(own, event, formatted("kernel\t%s\t%s\t%" PRIx64, k ? k->name : "?", s ? s->id : "", shape));
    return status;
}

static cl_int on_clEnqueueTask(cl_command_queue queue, cl_kernel handle, EVENTS)
{
    cl_event own = NULL;
    kernel *k = find_object(KERNEL, handle);
    cl_int status = clEnqueueTask(queue, handle, wait_count, waits, &own);
    if (own)
        watch(own, event, formatted("kernel\t%s\t\t0", k ? k->name : "?"));
    return status;
}

void install_launches(dispatch *table)
{
    HOOK(table, clEnqueueNDRangeKernel);
    if (is_timing)
        HOOK(table, clEnqueueTask);
}
