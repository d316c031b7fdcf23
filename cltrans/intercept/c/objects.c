/* A record goes before the driver frees its object, since the next one may get the same handle. */
#include "layer.h"

enum { BUCKETS = 4093 };

static object *buckets[BUCKETS];
static pthread_mutex_t buckets_lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void)
{
    pthread_mutex_lock(&buckets_lock);
}

static void give_lock(void)
{
    pthread_mutex_unlock(&buckets_lock);
}

static object **link_to(kind which, void *handle)
{
    object **link = &buckets[(uintptr_t)handle % BUCKETS];
    while (*link && ((*link)->handle != handle || (*link)->kind != which))
        link = &(*link)->next;
    return link;
}

void add_object(kind which, object *record, void *handle)
{
    take_lock();
    object **link = link_to(which, handle);
    *record = (object){*link ? (*link)->next : NULL, which, handle, 1};
    *link = record;
    give_lock();
}

void *find_object(kind which, void *handle)
{
    take_lock();
    object *found = *link_to(which, handle);
    give_lock();
    return found;
}

void retain_object(kind which, void *handle)
{
    take_lock();
    object *found = *link_to(which, handle);
    if (found)
        found->references++;
    give_lock();
}

void *release_object(kind which, void *handle)
{
    take_lock();
    object **link = link_to(which, handle), *gone = *link && !--(*link)->references ? *link : NULL;
    if (gone)
        *link = gone->next;
    give_lock();
    return gone;
}

void install_objects(void)
{
    pthread_atfork(take_lock, give_lock, give_lock);
}
