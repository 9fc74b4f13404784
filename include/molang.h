// molang-jit: a JIT compiler for Molang, from C99 or C++11. docs/c-api.md is the introduction.
// cbindgen makes this file from src/capi: edit that instead.
//
// ERRORS
//
// A function that can fail returns a `molang_status`, and gives its result through a pointer. On
// failure the result is zero or NULL and, unless `error` is NULL, `*error` receives a new error for
// the caller to free. On success `*error` is left alone.
//
// These fail with `MOLANG_ERROR_USAGE`: NULL where it is not allowed; a handle of the wrong type;
// another engine's context or slot; text that is not UTF-8; a number that is no value of its enum,
// no slot or no cell; overlapping writable columns; and a callback's use of the context, the
// batch or the direct call that is running.
//
// OWNERSHIP
//
// Free each handle once, with its type's `_free`, which also takes NULL. Any order will do: each
// keeps alive what it needs. The library copies text that it is given and keeps no array. What it
// gives as `const` is its own, and lasts as long as the function says.
//
// RULES FOR POINTERS
//
// The library cannot check these:
// - A handle is NULL or has not been freed, and is not freed while a call is using it.
// - Threads share a handle only as the note on its type allows.
// - A string ends with NUL. An array is as long as its count says, and may be NULL if that is 0.
// - Nothing else, a callback included, changes a string or an array during the call that was
//   given it, or reads an array that the call writes.

#ifndef MOLANG_H
#define MOLANG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call ended. Later versions may add more kinds of failure.
enum molang_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  MOLANG_OK = 0,
  // The Molang is faulty.
  MOLANG_ERROR_SYNTAX,
  // A `molang_limit` was passed. The message names it.
  MOLANG_ERROR_LIMIT,
  // An evaluation used up `MOLANG_LIMIT_WORK`, or a run its budget.
  MOLANG_ERROR_BUDGET,
  // The call was wrong, and did nothing.
  MOLANG_ERROR_USAGE,
  // The library has a bug. Handles can still be freed.
  MOLANG_ERROR_INTERNAL,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_status molang_status;
#else
typedef uint32_t molang_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a `molang_value` holds. Later versions may add more kinds.
enum molang_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // No value: it reads as 0, and `??` passes over it.
  MOLANG_KIND_MISSING = 0,
  MOLANG_KIND_NUMBER,
  MOLANG_KIND_STRING,
  // A geometry, a material or a texture.
  MOLANG_KIND_RESOURCE,
  MOLANG_KIND_ENTITY,
  // Only the library gives this kind, and without the elements. The host gives an array through
  // `molang_context_set_array` or `molang_result_set_array`.
  MOLANG_KIND_ARRAY,
  // Only the library gives this kind. Each member has a slot of its own, such as `v.pos.x`.
  MOLANG_KIND_STRUCT,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_kind molang_kind;
#else
typedef uint32_t molang_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an engine refuses, so that no pack can exhaust its host.
enum molang_limit
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The length of one source.
  MOLANG_LIMIT_SOURCE_BYTES = 0,
  // How deep brackets nest. The default fits a 1 MiB stack, and more needs more in proportion.
  MOLANG_LIMIT_NESTING,
  // The names that an engine knows. Each takes 4 bytes in every context.
  MOLANG_LIMIT_NAMES,
  // The bytes of names, strings and resources that an engine keeps.
  MOLANG_LIMIT_TEXT_BYTES,
  // The size of a program that becomes native code. A larger one is interpreted.
  MOLANG_LIMIT_NATIVE_INSTRUCTIONS,
  // The modules of native code in the whole process. Later programs are interpreted.
  MOLANG_LIMIT_CODE_MODULES,
  // The work of one evaluation, in units of about one cheap instruction.
  MOLANG_LIMIT_WORK,
  // How deep structs and arrays nest.
  MOLANG_LIMIT_STRUCT_DEPTH,
  // The values in one struct or array, and in all that a context keeps outside its slots.
  MOLANG_LIMIT_STORED_VALUES,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_limit molang_limit;
#else
typedef uint32_t molang_limit;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A question that an engine has for its host.
enum molang_hook
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Receives the argument of `query.log` and `query.debug_output`.
  MOLANG_HOOK_LOG = 0,
  // Answers with a number other than 0 if `entity` is alive. Without it, every entity is.
  MOLANG_HOOK_ENTITY_IS_ALIVE,
  // Answers `entity->variable.name`. See `molang_result_set_public`.
  MOLANG_HOOK_ENTITY_VARIABLE,
  // Answers `entity->query.name(arguments)`.
  MOLANG_HOOK_ENTITY_QUERY,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_hook molang_hook;
#else
typedef uint32_t molang_hook;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which reading of Molang to follow where its implementations disagree.
enum molang_dialect
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The documents where they agree, and the game where they do not.
  MOLANG_DIALECT_STANDARD = 0,
  // What the game was measured to do. Read Bedrock packs in this one.
  MOLANG_DIALECT_BEDROCK,
  // For content written for the mochafloats library.
  MOLANG_DIALECT_MOCHAFLOATS,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_dialect molang_dialect;
#else
typedef uint32_t molang_dialect;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What runs a program. Every back end gives the same bits.
enum molang_backend
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Native code.
  MOLANG_BACKEND_JIT = 0,
  // The interpreter, which takes every program.
  MOLANG_BACKEND_INTERPRETER,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_backend molang_backend;
#else
typedef uint32_t molang_backend;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a column is for.
enum molang_role
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Gives a slot a value for each row. The column is never written.
  MOLANG_ROLE_INPUT = 0,
  // Gives a variable a value for each row, and receives what each row leaves in it.
  MOLANG_ROLE_VARIABLE,
  // Receives an output. A group's also goes in, as its source's `this`.
  MOLANG_ROLE_OUTPUT,
  // Gives one of a group's sources its `this`, in place of what its output holds. That keeps the
  // old value, to blend with the new. The column is never written.
  MOLANG_ROLE_THIS,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_role molang_role;
#else
typedef uint32_t molang_role;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a column holds.
enum molang_element
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // `float`. NaN and infinity read as 0, and it receives 0 for anything that is no number.
  MOLANG_ELEMENT_FLOAT = 0,
  // `molang_cell`.
  MOLANG_ELEMENT_CELL,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_element molang_element;
#else
typedef uint32_t molang_element;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A block's arguments as values of any kind. They last until the callback returns.
//
// Threads: the callback's.
typedef struct molang_arguments molang_arguments;

// Runs a program or a group over many rows, with SIMD and, for large runs, threads. Keep it from
// frame to frame: it plans once for each set of columns, then allocates nothing on one thread.
//
// Threads: one at a time.
typedef struct molang_batch molang_batch;

// The limits and bindings for new engines.
//
// Most queries need no binding: one with no arguments, or only literal ones, is a slot that the
// host fills, which is faster. Names are written as in Molang, and `molang_engine_new` checks
// them. A later binding replaces an earlier one or a built-in query.
//
// Threads: any number at once.
typedef struct molang_builder molang_builder;

// The variables and inputs of one entity: all that lasts from one evaluation to the next. Any
// program of its engine can run on it, including those compiled later.
//
// The text of a value that comes from a context lasts until the next value does.
//
// Threads: one at a time, even to read.
typedef struct molang_context molang_context;

// Calls a program or a group on one record at a time, for a host that keeps a struct for each
// entity. Native code reads the record in place, which is quicker than filling a context.
//
// Each call is a run of one row of a batch. Names that are not in the record come from a context of
// its own, which starts empty, and what a call assigns lasts only for that call.
//
// Threads: one at a time.
typedef struct molang_direct molang_direct;

// Compiles Molang, and gives its programs and contexts one set of names, bindings and limits.
// Make one for each entity type or effect: every context has room for all of its engine's names.
//
// Threads: any number at once.
typedef struct molang_engine molang_engine;

// Why a call failed.
//
// Threads: any number at once.
typedef struct molang_error molang_error;

// Sources that run together, such as an animation's channels or a particle's fields, each giving
// a number. They run in order and see earlier ones' assignments, and repeated work is done once.
//
// Threads: any number at once, each with its own context.
typedef struct molang_group molang_group;

// How to read and run a source. One engine can mix sources with different options.
//
// Threads: any number at once.
typedef struct molang_options molang_options;

// Makes the plans and the code that batches would otherwise make in their first runs: all in one
// module, and on all cores. The batches may be of any engines.
//
// Threads: any number at once.
typedef struct molang_preparation molang_preparation;

// A compiled source.
//
// Threads: any number at once, each with its own context.
typedef struct molang_program molang_program;

// Takes a callback's answer, through `molang_result_set`. It lasts until the callback returns.
//
// Threads: the callback's.
typedef struct molang_result molang_result;

// A value of any kind. Fields that its kind does not use are zero, and all zeroes is missing.
typedef struct {
  molang_kind kind;
  // NaN and infinity become 0 on their way in.
  float number;
  // Whatever number the host knows the entity by.
  uint64_t entity;
  // A string, or a resource's full name, which the library gives in lower case.
  const char *text;
} molang_value;

// What a callback is asked. It and all that it points to last until the callback returns.
// Later versions may add fields at the end.
typedef struct {
  // As given when the callback was bound.
  void *user_data;
  // As given to the evaluation. NULL for a pure function.
  void *state;
  const molang_value *arguments;
  size_t argument_count;
  // For the entity hooks, the entity. Otherwise 0.
  uint64_t entity;
  // For the hooks of `->`, the full name on its right, in lower case. Otherwise empty.
  const char *name;
  // In a batch, the row. Otherwise 0, and always for a pure function.
  uint32_t row;
} molang_call;

// A function of the host. Its answer is missing unless it sets one.
//
// It runs on the thread that evaluates, so on several at once if they share an engine. It may
// call the library, but the context and the batch that are running refuse every call. It must
// return: no exception and no `longjmp` may leave it.
typedef void (*molang_callback)(const molang_call *call, molang_result *result);

// Releases a callback's user data, or is NULL. It is called once for each binding: by whichever
// call frees the last builder, engine, program, group or batch that needs it, or at once if
// binding fails.
typedef void (*molang_destructor)(void *user_data);

// What a callback over columns is asked. It and all that it points to last until the callback
// returns. Later versions may add fields at the end.
typedef struct {
  // As given when the callback was bound.
  void *user_data;
  // As given to the evaluation.
  void *state;
  // The rows that make the call, in increasing order. There is at least one. A single evaluation
  // has the row that its context was seeded with.
  const uint32_t *rows;
  size_t row_count;
  // Argument `a` for `rows[i]` is `numbers[a * row_count + i]`, which is 0 if it is no number.
  const float *numbers;
  // However many the source gives.
  size_t argument_count;
  // For `molang_arguments_value`.
  molang_arguments *arguments;
} molang_block;

// A function of the host that answers for many rows: `results` has a number for each of the block's
// rows, and starts as zeroes. The rules of `molang_callback` hold for it.
typedef void (*molang_column_callback)(const molang_block *block, float *results);

// A name that an engine has resolved. It is good for every context and program of that engine,
// and no other. 0 is never a slot.
typedef uint64_t molang_slot;

// A number, a string, a resource or nothing, in 32 bits: the element of a column when `float`
// will not do. A finite `float`'s bits are its cell. Other cells come from `molang_engine_cell`
// and mean something only to that engine and to those that share its strings. Among them, equal
// texts have equal cells.
typedef uint32_t molang_cell;

// What a program or a group reads and writes, and how it runs. It lasts as long as that does.
// Later versions may add fields at the end.
typedef struct {
  // The slots that it reads, in order of first use, but for those that stand in for a callback.
  const molang_slot *reads;
  size_t read_count;
  // The variables that it assigns, in order of first use.
  const molang_slot *writes;
  size_t write_count;
  // A group's number of sources, or 1 for a program.
  size_t output_count;
  // Why it is interpreted, in words for people, or NULL if it is not.
  const char *fallback;
  molang_backend backend;
  // Whether it always gives the same and changes nothing, so that one evaluation is enough.
  bool is_constant;
  // The most work that an evaluation can take, in the units of `MOLANG_LIMIT_WORK`, were there no
  // limit. Handling whole structs, arrays and entities comes on top.
  uint64_t worst_case;
  // The full names that it calls and that nothing answers, such as a query with a computed
  // argument and no callback. Each such call gives a missing value.
  const char *const *unbound_calls;
  size_t unbound_call_count;
} molang_info;

// One of the groups for `molang_compile_groups`.
typedef struct {
  const char *const *sources;
  size_t count;
  // May be NULL.
  const molang_options *options;
} molang_group_sources;

// Takes rows of a run until none are left. Any number of threads may call it at once.
typedef void (*molang_task)(void *task_data);

// Has `task(task_data)` called on as many of the host's threads as it likes, its own included, and
// returns once all those calls have. Whatever rows they leave, the library runs afterwards.
typedef void (*molang_share)(void *user_data, molang_task task, void *task_data);

// One of the host's arrays, with an element for each row. One that may be written must overlap
// no other.
typedef struct {
  molang_role role;
  molang_element element;
  // A `molang_slot`, or an output's number. A program's output is number 0.
  uint64_t key;
  void *data;
} molang_column;

// A column whose rows may lie apart, such as one field of an array of structs. One that may be
// written must share no element with another, nor lie among one of another stride.
typedef struct {
  molang_role role;
  molang_element element;
  // A `molang_slot`, or an output's number. A program's output is number 0.
  uint64_t key;
  // The element of row 0.
  void *data;
  // The bytes from one row's element to the next's, a multiple of 4. With 0 they are neighbours.
  size_t stride;
} molang_strided_column;

// All that a run can be given. Start from zeroes, and fill in what you need.
typedef struct {
  const molang_strided_column *columns;
  size_t column_count;
  size_t row_count;
  // Whether to run only the rows in `list`, which must be increasing.
  bool has_list;
  const uint32_t *list;
  size_t list_count;
  // Unless it is NULL, the run takes its work from this count, in the units of
  // `MOLANG_LIMIT_WORK`. At the first row that it cannot pay for, it stops with
  // `MOLANG_ERROR_BUDGET`. Lend one count to all of a frame's runs to bound that frame.
  uint64_t *budget;
  // What callbacks receive.
  void *state;
} molang_run;

// How a batch's last run went. Later versions may add fields at the end.
typedef struct {
  // The rows that hit a limit, and so gave 0.
  const uint32_t *stopped_rows;
  size_t stopped_count;
  // Why it went row by row, in words for people, or NULL if it was vectorised.
  const char *fallback;
  // Which column of cells received 0 for a struct, an array or an entity, in words for people, or
  // NULL if none did.
  const char *lost;
  // `MOLANG_BACKEND_JIT` if a generated loop took any rows.
  molang_backend backend;
  // Whether its budget stopped it. If so, the rows from `first_row_not_run` on are as they were.
  bool was_cut_short;
  uint32_t first_row_not_run;
} molang_report;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0". It lasts for ever.
const char *molang_version(void);

// The message, with the faulty line of Molang if there is one, and no final newline. It is safe
// to print, and lasts as long as the error. For anything but an error it is empty.
const char *molang_error_message(const molang_error *error);

// The kind of failure. For anything but an error it is `MOLANG_ERROR_USAGE`.
molang_status molang_error_status(const molang_error *error);

// Whether the error has a place in its source. If so, that is the bytes from `*start` up to
// `*end`. Either pointer may be NULL.
bool molang_error_span(const molang_error *error, size_t *start, size_t *end);

// Whether the error is about one of an array of sources. If so, that is number `*index`,
// counting from 0. The pointer may be NULL.
bool molang_error_index(const molang_error *error, size_t *index);

// Frees an error.
molang_status molang_error_free(molang_error *error);

// A number as a value.
molang_value molang_number(float number);

// A string as a value, which points to `text`.
molang_value molang_string(const char *text);

// A resource such as `texture.default` as a value, which points to `name`.
molang_value molang_resource(const char *name);

// A reference to an entity as a value, for the left of `->`.
molang_value molang_entity(uint64_t entity);

// Makes a builder with the default limits and no bindings.
molang_status molang_builder_new(molang_builder **builder, molang_error **error);

// Changes a limit. The defaults are far above real content.
molang_status molang_builder_limit(molang_builder *builder,
                                   molang_limit limit,
                                   size_t value,
                                   molang_error **error);

// Changes the limit on the bytes of all that a context keeps outside its slots.
molang_status molang_builder_stored_bytes(molang_builder *builder,
                                          size_t value,
                                          molang_error **error);

// Gives new engines the strings and resources of `engine`, so that a cell means the same to each.
// All that they share counts against each one's `MOLANG_LIMIT_TEXT_BYTES`.
molang_status molang_builder_share_strings(molang_builder *builder,
                                           const molang_engine *engine,
                                           molang_error **error);

// Defines a constant, or bakes an input such as `query.is_baby` to one, so that what depends on
// it is folded away.
molang_status molang_builder_constant(molang_builder *builder,
                                      const char *name,
                                      molang_value value,
                                      molang_error **error);

// Binds a function. It is called once for each use that is reached, in source order, with
// however many arguments the source gives. A use with literal arguments still has a slot, which
// answers in the function's place while it is set.
molang_status molang_builder_function(molang_builder *builder,
                                      const char *name,
                                      molang_callback callback,
                                      void *user_data,
                                      molang_destructor destructor,
                                      molang_error **error);

// Binds a function whose answer depends on its arguments alone. It may run while compiling, on
// the library's own threads, and more or less often than the source says.
molang_status molang_builder_pure_function(molang_builder *builder,
                                           const char *name,
                                           molang_callback callback,
                                           void *user_data,
                                           molang_destructor destructor,
                                           molang_error **error);

// Binds a function that answers for many rows at once, with a number for each. A batch calls it
// once for those rows of a block that reach the call, and a single evaluation with one row. It may
// run more or less often than the source says, so it should only look things up.
molang_status molang_builder_column_function(molang_builder *builder,
                                             const char *name,
                                             molang_column_callback callback,
                                             void *user_data,
                                             molang_destructor destructor,
                                             molang_error **error);

// Binds a hook.
molang_status molang_builder_hook(molang_builder *builder,
                                  molang_hook hook,
                                  molang_callback callback,
                                  void *user_data,
                                  molang_destructor destructor,
                                  molang_error **error);

// Frees a builder.
molang_status molang_builder_free(molang_builder *builder);

// Sets a callback's answer. Text is copied at once, so it may be on the callback's stack.
molang_status molang_result_set(molang_result *result, molang_value value, molang_error **error);

// Sets a callback's answer to an array, such as a list of entities. The elements are copied.
molang_status molang_result_set_array(molang_result *result,
                                      const molang_value *elements,
                                      size_t count,
                                      molang_error **error);

// Sets a callback's answer to a variable of `context`, as another entity sees it through `->`:
// missing unless it is public, and a struct with all its members.
molang_status molang_result_set_public(molang_result *result,
                                       molang_context *context,
                                       const char *name,
                                       molang_error **error);

// Gives one argument for `rows[position]`, such as a string. Past the last of either, it is missing.
// Its text lasts until the next value is given, or the callback returns.
molang_status molang_arguments_value(molang_arguments *arguments,
                                     size_t argument,
                                     size_t position,
                                     molang_value *value,
                                     molang_error **error);

// Makes an engine from a builder as it is now, or with the defaults if `builder` is NULL.
molang_status molang_engine_new(const molang_builder *builder,
                                molang_engine **engine,
                                molang_error **error);

// Finds the slot for a name as Molang writes it: `v.speed`, `query.position(1)`, `this`, or
// `c.owning_entity->v.speed`, which answers in that entity's place while it is set. Look it up once
// and keep it. A name that is bound has no slot.
molang_status molang_engine_slot(const molang_engine *engine,
                                 const char *name,
                                 molang_slot *slot,
                                 molang_error **error);

// Gives a slot's full name, in lower case. It lasts until the engine is freed.
molang_status molang_engine_name(const molang_engine *engine,
                                 molang_slot slot,
                                 const char **name,
                                 molang_error **error);

// Gives the cell for a number, a string, a resource or a missing value.
molang_status molang_engine_cell(const molang_engine *engine,
                                 molang_value value,
                                 molang_cell *cell,
                                 molang_error **error);

// Gives the value in a cell. Its text lasts until the engine is freed.
molang_status molang_engine_value(const molang_engine *engine,
                                  molang_cell cell,
                                  molang_value *value,
                                  molang_error **error);

// Frees an engine. Its programs, groups, batches and contexts go on working.
molang_status molang_engine_free(molang_engine *engine);

// Makes the default options: the standard dialect at the newest engine version, as native code.
molang_status molang_options_new(molang_options **options, molang_error **error);

// Sets the dialect.
molang_status molang_options_dialect(molang_options *options,
                                     molang_dialect dialect,
                                     molang_error **error);

// Sets the pack's `min_engine_version`, which keeps the game's old rules alive for old packs.
molang_status molang_options_engine_version(molang_options *options,
                                            uint32_t major,
                                            uint32_t minor,
                                            uint32_t patch,
                                            molang_error **error);

// Sets the back end to try first. With the interpreter no code is generated, for batches either.
molang_status molang_options_backend(molang_options *options,
                                     molang_backend backend,
                                     molang_error **error);

// Defines one of a render controller's arrays, such as `Array.skins`. Each element is Molang: a
// resource, a literal, or another such array, whose elements then take its place.
molang_status molang_options_array(molang_options *options,
                                   const char *name,
                                   const char *const *elements,
                                   size_t count,
                                   molang_error **error);

// Frees options.
molang_status molang_options_free(molang_options *options);

// Makes a context with nothing set.
molang_status molang_context_new(const molang_engine *engine,
                                 molang_context **context,
                                 molang_error **error);

// Makes a copy of a context. It draws its own random numbers, unless the original was seeded.
molang_status molang_context_clone(molang_context *context,
                                   molang_context **copy,
                                   molang_error **error);

// Sets a number. NaN and infinity become 0.
molang_status molang_context_set(molang_context *context,
                                 molang_slot slot,
                                 float number,
                                 molang_error **error);

// Reads a slot as a number, which is 0 for anything else.
molang_status molang_context_get(molang_context *context,
                                 molang_slot slot,
                                 float *number,
                                 molang_error **error);

// Sets a value. A missing one unsets the name, with all its members.
molang_status molang_context_set_value(molang_context *context,
                                       molang_slot slot,
                                       molang_value value,
                                       molang_error **error);

// Sets an array, such as `array.heights` or a list of entities. The elements are copied.
molang_status molang_context_set_array(molang_context *context,
                                       molang_slot slot,
                                       const molang_value *elements,
                                       size_t count,
                                       molang_error **error);

// Reads a value of any kind.
molang_status molang_context_get_value(molang_context *context,
                                       molang_slot slot,
                                       molang_value *value,
                                       molang_error **error);

// Shows a whole `variable.` to `molang_result_set_public`, or hides it again.
molang_status molang_context_set_public(molang_context *context,
                                        molang_slot slot,
                                        bool is_public,
                                        molang_error **error);

// Starts the random numbers afresh, as those that row `row` of a batch draws with this seed. A
// batch that runs on the context starts at that row. Without a seed, each context draws its own.
molang_status molang_context_seed(molang_context *context,
                                  uint64_t seed,
                                  uint32_t row,
                                  molang_error **error);

// Unsets every variable and input. What is public stays so, and random numbers run on.
molang_status molang_context_reset(molang_context *context, molang_error **error);

// Frees a context, unless it is running.
molang_status molang_context_free(molang_context *context);

// Compiles a source. `options` may be NULL, for the defaults.
molang_status molang_compile(const molang_engine *engine,
                             const char *source,
                             const molang_options *options,
                             molang_program **program,
                             molang_error **error);

// Evaluates to a number, which is 0 for a result of any other kind. Callbacks receive `state`,
// which may be anything. If the evaluation hits a limit, the assignments before that stand.
molang_status molang_program_eval(const molang_program *program,
                                  molang_context *context,
                                  void *state,
                                  float *number,
                                  molang_error **error);

// Evaluates to a value of any kind, whose text comes from the context. A missing result is 0.
molang_status molang_program_eval_value(const molang_program *program,
                                        molang_context *context,
                                        void *state,
                                        molang_value *value,
                                        molang_error **error);

// Tells what a program reads and writes, and how it runs.
molang_status molang_program_info(const molang_program *program,
                                  const molang_info **info,
                                  molang_error **error);

// Frees a program. Its batches go on working.
molang_status molang_program_free(molang_program *program);

// Compiles `count` sources into a group. `options` may be NULL. If a source is faulty,
// `molang_error_index` tells which.
molang_status molang_compile_group(const molang_engine *engine,
                                   const char *const *sources,
                                   size_t count,
                                   const molang_options *options,
                                   molang_group **group,
                                   molang_error **error);

// Evaluates every source. There is one of `outputs` for each, which goes in as its `this` and
// comes out as its result. If the evaluation hits a limit, every output is 0.
molang_status molang_group_eval(const molang_group *group,
                                molang_context *context,
                                void *state,
                                float *outputs,
                                size_t count,
                                molang_error **error);

// Tells what a group reads and writes, and how it runs.
molang_status molang_group_info(const molang_group *group,
                                const molang_info **info,
                                molang_error **error);

// Frees a group. Its batches go on working.
molang_status molang_group_free(molang_group *group);

// Compiles `count` separate sources into one module of code, which is quicker to make, smaller
// and faster to run than a module each. `options` may be NULL.
//
// Each of `programs` receives its source's program, or NULL. Unless `errors` is NULL, each of
// them receives its source's error, or NULL. The status and `error` tell of the first failure.
// Whatever the status, free all that is not NULL.
molang_status molang_compile_all(const molang_engine *engine,
                                 const char *const *sources,
                                 size_t count,
                                 const molang_options *options,
                                 molang_program **programs,
                                 molang_error **errors,
                                 molang_error **error);

// Like `molang_compile_all`, with one of `options` for each source. Each may be NULL.
molang_status molang_compile_each(const molang_engine *engine,
                                  const char *const *sources,
                                  size_t count,
                                  const molang_options *const *options,
                                  molang_program **programs,
                                  molang_error **errors,
                                  molang_error **error);

// Like `molang_compile_all`, for groups. Of a group's error, `molang_error_index` tells which of
// that group's sources is faulty.
molang_status molang_compile_groups(const molang_engine *engine,
                                    const molang_group_sources *sources,
                                    size_t count,
                                    molang_group **groups,
                                    molang_error **errors,
                                    molang_error **error);

// Makes a batch that runs a program.
molang_status molang_program_batch(const molang_program *program,
                                   molang_batch **batch,
                                   molang_error **error);

// Makes a batch that runs a group.
molang_status molang_group_batch(const molang_group *group,
                                 molang_batch **batch,
                                 molang_error **error);

// Sets whether large runs may use the library's threads, as they may at first. Results are the
// same either way.
molang_status molang_batch_set_parallel(molang_batch *batch,
                                        bool is_parallel,
                                        molang_error **error);

// Has later runs use the host's own threads in place of the library's, with the same results. A run
// that is short, calls callbacks or goes row by row stays on its thread, and does not call `share`.
// `user_data` must last as long as it is set. A NULL `share` undoes this.
molang_status molang_batch_set_threads(molang_batch *batch,
                                       molang_share share,
                                       void *user_data,
                                       molang_error **error);

// Evaluates `row_count` rows, each as on a copy of `context` with its values from the columns.
//
// So the context holds the uniforms, of any kind, and the seed. Only its random numbers move on.
// An assignment goes to the variable's `MOLANG_ROLE_VARIABLE` column, or else is the row's own.
// If rows hit a limit, the others still run, and `molang_batch_report` lists those that gave 0.
molang_status molang_batch_run(molang_batch *batch,
                               molang_context *context,
                               void *state,
                               const molang_column *columns,
                               size_t column_count,
                               size_t row_count,
                               molang_error **error);

// Like `molang_batch_run`, for only the rows in `list`, which must be increasing. The others are
// left as they are.
molang_status molang_batch_run_only(molang_batch *batch,
                                    molang_context *context,
                                    void *state,
                                    const molang_column *columns,
                                    size_t column_count,
                                    size_t row_count,
                                    const uint32_t *list,
                                    size_t list_count,
                                    molang_error **error);

// Like `molang_batch_run`, with columns that may be fields of an array of structs, and perhaps with
// a list of rows and a budget.
molang_status molang_batch_run_with(molang_batch *batch,
                                    molang_context *context,
                                    const molang_run *run,
                                    molang_error **error);

// Tells how the last run went. The report lasts until the next one, or until the batch is freed.
molang_status molang_batch_report(molang_batch *batch,
                                  const molang_report **report,
                                  molang_error **error);

// Frees a batch, unless it is running.
molang_status molang_batch_free(molang_batch *batch);

// Makes a preparation with nothing to prepare.
molang_status molang_preparation_new(molang_preparation **preparation, molang_error **error);

// Adds a run of a batch with such columns, whose `data` is not looked at. Its plan will serve every
// batch of the same program or group that is given the same kinds of column in the same order.
molang_status molang_preparation_add(molang_preparation *preparation,
                                     molang_batch *batch,
                                     const molang_strided_column *columns,
                                     size_t column_count,
                                     molang_error **error);

// Makes each plan that has been added and does not exist yet. The preparation is then empty.
molang_status molang_preparation_finish(molang_preparation *preparation, molang_error **error);

// Frees a preparation. The plans that it has made stay with their programs and groups.
molang_status molang_preparation_free(molang_preparation *preparation);

// Makes direct calls of a program, on records that hold a `float` for each of these slots.
molang_status molang_program_direct(const molang_program *program,
                                    const molang_slot *fields,
                                    size_t field_count,
                                    molang_direct **direct,
                                    molang_error **error);

// Makes direct calls of a group, on records that hold a `float` for each of these slots.
molang_status molang_group_direct(const molang_group *group,
                                  const molang_slot *fields,
                                  size_t field_count,
                                  molang_direct **direct,
                                  molang_error **error);

// Gives all later calls a number for a name that is not in the record.
molang_status molang_direct_set(molang_direct *direct,
                                molang_slot slot,
                                float number,
                                molang_error **error);

// Replaces its context with a copy of this one, for values of other kinds and for a seed.
molang_status molang_direct_set_context(molang_direct *direct,
                                        molang_context *context,
                                        molang_error **error);

// Gives a program's result, or a group's first output with every `this` as 0. `record` has a
// number for each field. Callbacks receive `state`.
molang_status molang_direct_call(molang_direct *direct,
                                 void *state,
                                 const float *record,
                                 size_t field_count,
                                 float *number,
                                 molang_error **error);

// Gives a group's outputs, each of which goes in as its source's `this`, or a program's one result.
// They must not overlap the record. If the evaluation hits a limit, every output is 0.
molang_status molang_direct_call_into(molang_direct *direct,
                                      void *state,
                                      const float *record,
                                      size_t field_count,
                                      float *outputs,
                                      size_t output_count,
                                      molang_error **error);

// Frees direct calls, unless one is running.
molang_status molang_direct_free(molang_direct *direct);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MOLANG_H */
