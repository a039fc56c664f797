/* How the C11 type-generic macros of <shmem.h> find the argument that chooses their routine. */
#ifndef WEFT_GENERIC_H
#define WEFT_GENERIC_H

/* Never defined: choosing it makes the compiler reject the call, and print this name. */
void weft_no_routine_for_this_type(void);

/* Drops the qualifiers of a pointer whose type _Generic has already checked. */
#define WEFT_ANY_POINTER(pointer) ((void *)(uintptr_t)(pointer))

/* The nth argument. The padding keeps each "..." from being empty, which ISO C forbids. */
#define WEFT_ARG1(...) WEFT_PICK1(__VA_ARGS__, ~)
#define WEFT_ARG2(...) WEFT_PICK2(__VA_ARGS__, ~)
#define WEFT_ARG3(...) WEFT_PICK3(__VA_ARGS__, ~)
#define WEFT_ARG6(...) WEFT_PICK6(__VA_ARGS__, ~)
#define WEFT_ARG7(...) WEFT_PICK7(__VA_ARGS__, ~)
#define WEFT_ARG8(...) WEFT_PICK8(__VA_ARGS__, ~)
#define WEFT_ARG9(...) WEFT_PICK9(__VA_ARGS__, ~)
#define WEFT_PICK1(a, ...) a
#define WEFT_PICK2(a, b, ...) b
#define WEFT_PICK3(a, b, c, ...) c
#define WEFT_PICK6(a, b, c, d, e, f, ...) f
#define WEFT_PICK7(a, b, c, d, e, f, g, ...) g
#define WEFT_PICK8(a, b, c, d, e, f, g, h, ...) h
#define WEFT_PICK9(a, b, c, d, e, f, g, h, i, ...) i

/* `yes` if `probe` contains a call of WEFT_HIT, whose extra comma shifts the arguments. */
#define WEFT_IF_HIT(probe, yes, no) WEFT_ARG3(probe, yes, no)
#define WEFT_HIT(...) ~, ~

/* clang-format off */

/* An expression with the type of a put's dest if the put has a context, and any valid expression
 * if not. The second argument will not always do: the preprocessor cuts the source in
 * shmem_put(dest, (int[]){1, 2}, 2, pe) at its comma.
 *
 * Such a piece begins with a parenthesis, so any other second argument is whole. One that does is
 * a dest only if the call has as many arguments as the context form; `past_end` picks the one
 * after those. Joining it to the third then either keeps its type or mends the literal. */
#define WEFT_PUT_DEST(past_end, ...)                                              \
  WEFT_PUT_DEST_FROM(past_end(__VA_ARGS__, WEFT_HIT, ~), WEFT_ARG2(__VA_ARGS__), \
                     WEFT_ARG3(__VA_ARGS__))
#define WEFT_PUT_DEST_FROM(end, second, third) \
  WEFT_IF_HIT(WEFT_HIT second, WEFT_IF_HIT(end(), (second + (intptr_t)third), 0), second)

/* clang-format on */

#endif
