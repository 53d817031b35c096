#include "tests/firmware/loops/../loops/shared.h"

void run_elsewhere()
{
    in_header(4);
    repeat<short>(3);
}
