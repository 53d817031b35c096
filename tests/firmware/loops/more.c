#include "tests/firmware/loops/shared.h"

void run_more_c(void)
{
    in_c_header(4);
}
