/* Calls traced code while the agent's RAM still holds junk, as a vendor's SystemInit() does. */
#include "tests/firmware/startup.h"

void tree(void);

void before_constructors(void)
{
    for (int i = 0; i < 40; i++)
        tree();
}
