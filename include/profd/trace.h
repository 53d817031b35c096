/*
 * Spans, values and task switches, marked by hand; docs/tracing.md shows their use. In a file that
 * is compiled without the flags of `profd flags trace`, the macros are empty and evaluate nothing.
 */
#ifndef PROFD_TRACE_H
#define PROFD_TRACE_H

#include "profd/trace_format.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Before a function's definition: gives it no events of its own. */
#define PROFD_UNTRACED __attribute__((no_instrument_function))

#ifdef PROFD_TRACE

/* `name` is an identifier that needs no declaration. One name is one span, in any file. */
#define PROFD_SPAN_BEGIN(name) PROFD_MARK("span", #name, PROFD_ACTION_SPAN_BEGIN, 0)
#define PROFD_SPAN_END(name) PROFD_MARK("span", #name, PROFD_ACTION_SPAN_BEGIN, 1)

/* Records a 32-bit number. */
#define PROFD_VALUE(name, value)                                                                   \
    do {                                                                                           \
        PROFD_SITE("profd_value." #name, #name, PROFD_ACTION_VALUE);                               \
        profd_trace_value(profd_site_address + (PROFD_SITE_BASE + PROFD_ACTION_VALUE),             \
                          (uint32_t)(value));                                                      \
    } while (0)

/* First and last in a handler that the ELF's vector table does not name, or that is untraced. */
#define PROFD_INTERRUPT_BEGIN(name) PROFD_MARK("interrupt", #name, PROFD_ACTION_INTERRUPT_BEGIN, 0)
#define PROFD_INTERRUPT_END(name) PROFD_MARK("interrupt", #name, PROFD_ACTION_INTERRUPT_BEGIN, 1)

/* In the scheduler, once it has chosen `task`: a pointer or a number, and not 0. */
#define PROFD_TASK_SWITCH(task) profd_trace_task((uint32_t)(uintptr_t)(task))

/* In a periodic interrupt: lets the clock count its wraps while no events come. */
#define PROFD_TRACE_TICK() profd_trace_tick()

/* PROFD_SETTING_ALL, PROFD_SETTING_OFF or a limit on call depth; the host can set it too. */
#define PROFD_TRACE_SET(setting) profd_trace_set(setting)

#else

#define PROFD_SPAN_BEGIN(name) ((void)0)
#define PROFD_SPAN_END(name) ((void)0)
#define PROFD_VALUE(name, value) ((void)sizeof(value))
#define PROFD_INTERRUPT_BEGIN(name) ((void)0)
#define PROFD_INTERRUPT_END(name) ((void)0)
#define PROFD_TASK_SWITCH(task) ((void)sizeof(task))
#define PROFD_TRACE_TICK() ((void)0)
#define PROFD_TRACE_SET(setting) ((void)sizeof(setting))

#endif

/* Firmware that is built with `--clock function` defines this: a 32-bit count that rises. */
uint32_t profd_trace_clock(void) PROFD_UNTRACED;

/* The rest is for the macros above and for compiler plugins. */

/* A loop's, a span's or an interrupt's begin or end, or an iteration. */
void profd_trace_site(uint32_t word);
/* As the hooks of -finstrument-functions, but a narrow register gets the id of `site`. */
void profd_trace_enter(void *function, const struct profd_site *site);
void profd_trace_exit(void *function, const struct profd_site *site);

void profd_trace_value(uint32_t word, uint32_t value);
void profd_trace_task(uint32_t task);
void profd_trace_tick(void);
void profd_trace_set(uint32_t setting);

#define PROFD_QUOTE_EXPANDED(text) #text
#define PROFD_QUOTE(text) PROFD_QUOTE_EXPANDED(text)

/* In assembly, so that all uses of a name share one site, through inlining and templates too. */
/* clang-format off */
#define PROFD_DEFINE_SITE(symbol, name, action)                                                    \
    __asm__(".ifndef .L" symbol ".name\n"                                                          \
            ".pushsection .profd.strings." symbol ",\"aG\",%progbits," symbol ",comdat\n"          \
            ".L" symbol ".name: .asciz \"" name "\"\n"                                             \
            ".L" symbol ".file: .asciz " PROFD_QUOTE(__FILE__) "\n"                                \
            ".popsection\n"                                                                        \
            ".pushsection .profd.sites." symbol ",\"aG\",%progbits," symbol ",comdat\n"            \
            ".balign 16\n"                                                                         \
            ".weak " symbol "\n"                                                                   \
            symbol ": .4byte " PROFD_QUOTE(action) ", " PROFD_QUOTE(__LINE__) ", "                 \
            ".L" symbol ".name, .L" symbol ".file\n"                                               \
            ".popsection\n"                                                                        \
            ".endif")
/* clang-format on */

/* Not by a declaration, to which GCC would give a mangled name inside a template. */
#if defined(__riscv)
#define PROFD_LOAD_ADDRESS(symbol) "lui %0, %%hi(" symbol ")\n\taddi %0, %0, %%lo(" symbol ")"
#elif defined(__thumb__) && !defined(__thumb2__)
#define PROFD_LOAD_ADDRESS(symbol) "ldr %0, 1f\n\tb 2f\n\t.balign 4\n1:\t.4byte " symbol "\n2:"
#else
#define PROFD_LOAD_ADDRESS(symbol) "movw %0, #:lower16:" symbol "\n\tmovt %0, #:upper16:" symbol
#endif
#ifdef __thumb__
#define PROFD_ADDRESS_REGISTER "=l"
#else
#define PROFD_ADDRESS_REGISTER "=r"
#endif

#define PROFD_SITE(symbol, name, action)                                                           \
    uint32_t profd_site_address;                                                                   \
    PROFD_DEFINE_SITE(symbol, name, action);                                                       \
    __asm__(PROFD_LOAD_ADDRESS(symbol) : PROFD_ADDRESS_REGISTER(profd_site_address))

#define PROFD_MARK(kind, name, begin, is_end)                                                      \
    do {                                                                                           \
        PROFD_SITE("profd_" kind "." name, name, begin);                                           \
        profd_trace_site(profd_site_address + (PROFD_SITE_BASE + (begin) - (is_end)));             \
    } while (0)

#ifdef __cplusplus
}
#endif

#endif
