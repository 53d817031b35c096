/* Has a static function with the name of one in sender.c, and calls it 3 times, or 4 if changed. */
extern volatile unsigned sink;

static __attribute__((noinline)) void flush(void)
{
    sink--;
}

void receive(void)
{
    flush();
    flush();
    flush();
#ifdef CHANGED
    flush();
#endif
}
