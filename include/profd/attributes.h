#ifndef PROFD_ATTRIBUTES_H
#define PROFD_ATTRIBUTES_H

/* Every function that the agent compiles has one of these, so it is safe under any flags. */

#if defined(__clang__)
#define PROFD_NO_SANITIZE_COVERAGE no_sanitize("coverage")
#elif __GNUC__ >= 12
#define PROFD_NO_SANITIZE_COVERAGE no_sanitize_coverage
#else
#define PROFD_NO_SANITIZE_COVERAGE
#endif

#define PROFD_UNMEASURED                                                                           \
    __attribute__((no_instrument_function, no_profile_instrument_function,                         \
                   PROFD_NO_SANITIZE_COVERAGE))

#ifdef __clang__
#define PROFD_SMALL __attribute__((minsize)) PROFD_UNMEASURED
#else
#define PROFD_SMALL __attribute__((cold)) PROFD_UNMEASURED
#endif

#define PROFD_INLINE static inline __attribute__((always_inline, unused)) PROFD_UNMEASURED

/*
 * Starts each header that has such functions. clang lists an unused function in coverage reports
 * whatever its attributes, unless a system header holds it.
 */
#if defined(__clang__) && !defined(__clang_analyzer__)
#define PROFD_UNMEASURED_HEADER _Pragma("clang system_header")
#else
#define PROFD_UNMEASURED_HEADER
#endif

#endif
