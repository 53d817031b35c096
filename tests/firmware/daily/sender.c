/* Has a static function with the name of one in receiver.c, and calls it once. */
extern volatile unsigned sink;

static __attribute__((noinline)) void flush(void)
{
    sink++;
}

void send(void)
{
    flush();
}
