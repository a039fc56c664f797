/* What the public headers ask of the compiler, where it has it. */
#ifndef WEFT_COMPILER_H
#define WEFT_COMPILER_H

/* A call through the GOT saves the PLT's jump, which is a good part of a put to a neighbour. */
#ifdef __has_attribute
#if __has_attribute(__noplt__)
#define WEFT_NOPLT __attribute__((__noplt__))
#endif
#endif
#ifndef WEFT_NOPLT
#define WEFT_NOPLT
#endif

#ifdef __GNUC__
#define WEFT_ROUTINE __attribute__((__visibility__("default"))) WEFT_NOPLT
#define WEFT_NORETURN __attribute__((__noreturn__))
#else
#define WEFT_ROUTINE
#define WEFT_NORETURN
#endif

/* Programs ask for these warnings with -DSHMEM_WARN_DEPRECATED. */
#if defined(__GNUC__) && defined(SHMEM_WARN_DEPRECATED)
#define WEFT_DEPRECATED __attribute__((__deprecated__))
#else
#define WEFT_DEPRECATED
#endif

/* Behind a C++ overload, a constant count must still be one for -finline-shmem, and reports must
 * still find the program's own line. */
#ifdef __GNUC__
#define WEFT_OVERLOAD __attribute__((__always_inline__)) inline
#else
#define WEFT_OVERLOAD inline
#endif

#if !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define WEFT_HAS_GENERIC 1
#else
#define WEFT_HAS_GENERIC 0
#endif

/* clang-format off */

/* The API needs long long and _Complex, which are extensions in C89 and C++98. */
#ifdef __GNUC__
#define WEFT_ALLOW_EXTENSIONS                                   \
  _Pragma("GCC diagnostic push")                                \
  _Pragma("GCC diagnostic ignored \"-Wpedantic\"")              \
  _Pragma("GCC diagnostic ignored \"-Wlong-long\"")             \
  _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
#define WEFT_RESTORE_WARNINGS _Pragma("GCC diagnostic pop")
#else
#define WEFT_ALLOW_EXTENSIONS
#define WEFT_RESTORE_WARNINGS
#endif

#ifdef __cplusplus
#define WEFT_BEGIN_DECLARATIONS WEFT_ALLOW_EXTENSIONS extern "C" {
#define WEFT_END_DECLARATIONS } WEFT_RESTORE_WARNINGS
#else
#define WEFT_BEGIN_DECLARATIONS WEFT_ALLOW_EXTENSIONS
#define WEFT_END_DECLARATIONS WEFT_RESTORE_WARNINGS
#endif

/* clang-format on */

#endif
