/*
 * Unicorn 2.0 builds and frees a tree of page locks for every store of the guest, though it has one
 * thread and never takes them. These replace its two functions; later versions have them empty too.
 */
#include <stddef.h>

void *page_collection_lock_arm(void);
void page_collection_unlock_arm(void);

void *page_collection_lock_arm(void)
{
    return NULL;
}

void page_collection_unlock_arm(void)
{
}
