/* Has libgcov write the gcda file on the target. Needs -fprofile-info-section=gcov_table. */
#include "tests/board/test_port.h"
#include "tests/firmware/startup.h"

struct gcov_info;
extern const struct gcov_info *const __start_gcov_table[];

void __gcov_info_to_gcda(const struct gcov_info *info, void (*name)(const char *, void *),
                         void (*dump)(const void *, unsigned, void *),
                         void *(*allocate)(unsigned, void *), void *context);

static void ignore_name(const char *name, void *context)
{
    (void)name;
    (void)context;
}

static void put(const void *bytes, unsigned size, void *context)
{
    (void)context;
    for (unsigned i = 0; i < size; i++)
        test_put(((const uint8_t *)bytes)[i]);
}

void after_main(void)
{
    __gcov_info_to_gcda(__start_gcov_table[0], ignore_name, put, 0, 0);
    test_rest();
}
