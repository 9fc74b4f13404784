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
// no slot or no cell; overlapping writable columns; and a callback's use of the context, batch,
// direct call, herd or scene that is running. So do an entity that is not in its herd, and another
// herd's input or another scene's emitter.
//
// OWNERSHIP
//
// Free each handle once, with its type's `_free`, which also takes NULL. Any order will do: each
// keeps alive what it needs. The library copies text that it is given and keeps no array. What it
// gives as `const` is its own, and lasts as long as the function says.
//
// FEATURES
//
// The functions from `molang_bytes_data` on exist only if the `play` feature is built, as it is by
// default.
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
  // Its elements are in a `molang_tree`. A value alone cannot carry one into the library.
  MOLANG_KIND_ARRAY,
  // The same holds for its members, each of which also has a slot of its own, such as `v.pos.x`.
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
  // Native code from Cranelift alone, which holds batches to 128 bits. This is only for options:
  // what ran is reported as `MOLANG_BACKEND_JIT`, whichever generator made it.
  MOLANG_BACKEND_CRANELIFT,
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

// What the pack reader refuses. docs/packs.md has the defaults.
enum molang_pack_limit
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The size of one file that is no archive.
  MOLANG_PACK_LIMIT_FILE_BYTES = 0,
  // How deep JSON nests. At most 256.
  MOLANG_PACK_LIMIT_JSON_DEPTH,
  // The JSON, Molang and inner archives that are unpacked from one archive.
  MOLANG_PACK_LIMIT_UNPACKED_BYTES,
  // How deep archives nest. At most 64.
  MOLANG_PACK_LIMIT_ARCHIVE_DEPTH,
  // The symbolic links that are followed on the way to a file.
  MOLANG_PACK_LIMIT_LINK_DEPTH,
  // The memory taken by the files that are kept.
  MOLANG_PACK_LIMIT_MEMORY_BYTES,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_pack_limit molang_pack_limit;
#else
typedef uint32_t molang_pack_limit;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a player refuses. The defaults are far above real content.
enum molang_play_limit
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The instructions that one entity type or effect compiles to.
  MOLANG_PLAY_LIMIT_INSTRUCTIONS = 0,
  // The bones of one entity type, over all its geometries.
  MOLANG_PLAY_LIMIT_BONES,
  // The faces of one entity type, over all its geometries.
  MOLANG_PLAY_LIMIT_FACES,
  // The animations and controllers of one entity type.
  MOLANG_PLAY_LIMIT_ANIMATIONS,
  // How deep animation controllers nest.
  MOLANG_PLAY_LIMIT_CONTROLLER_DEPTH,
  // The events that one entity's clips set off in one step.
  MOLANG_PLAY_LIMIT_ENTITY_EVENTS,
  // The work of one step for each entity, in the units of `MOLANG_LIMIT_WORK`.
  MOLANG_PLAY_LIMIT_ENTITY_WORK,
  // The emitters of one effect.
  MOLANG_PLAY_LIMIT_EMITTERS,
  // The particles of one effect.
  MOLANG_PLAY_LIMIT_PARTICLES,
  // The 32-bit values that a scene's emitters, particles and instances hold.
  MOLANG_PLAY_LIMIT_PARTICLE_VALUES,
  // The work of one step or one drawing of a scene's particles.
  MOLANG_PLAY_LIMIT_PARTICLE_WORK,
  // The instructions of all the types and effects of one library.
  MOLANG_PLAY_LIMIT_LIBRARY_INSTRUCTIONS,
  // The same for each byte of the files that hold definitions, beyond the first 2^21.
  MOLANG_PLAY_LIMIT_INSTRUCTIONS_PER_BYTE,
  // The 32-bit values that each entity keeps.
  MOLANG_PLAY_LIMIT_ENTITY_VALUES,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_play_limit molang_play_limit;
#else
typedef uint32_t molang_play_limit;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an entity's event asks of the host. Later versions may add more kinds.
enum molang_entity_event_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Play a sound.
  MOLANG_ENTITY_EVENT_SOUND = 0,
  // Start a particle effect, as `molang_particles_follow` does.
  MOLANG_ENTITY_EVENT_PARTICLE,
  // Stop the effect that this entity started from the same `source`.
  MOLANG_ENTITY_EVENT_STOP_PARTICLE,
  // Run a `/command` or an `@s event`.
  MOLANG_ENTITY_EVENT_COMMAND,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_entity_event_kind molang_entity_event_kind;
#else
typedef uint32_t molang_entity_event_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an effect's event did. Later versions may add more kinds.
enum molang_particle_event_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It asks the host to play a sound.
  MOLANG_PARTICLE_EVENT_SOUND = 0,
  // It has a line for the content log.
  MOLANG_PARTICLE_EVENT_LOG,
  // It started another effect, which the scene plays by itself.
  MOLANG_PARTICLE_EVENT_EFFECT,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_particle_event_kind molang_particle_event_kind;
#else
typedef uint32_t molang_particle_event_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a layer is drawn over what is behind it. Later versions may add more ways.
enum molang_blending
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Alpha is ignored.
  MOLANG_BLENDING_OPAQUE = 0,
  // Opaque, but where the texture's alpha is 0. The colour's alpha is ignored.
  MOLANG_BLENDING_CUT_OUT,
  // Mixed in by its alpha.
  MOLANG_BLENDING_BLEND,
  // Its colour times its alpha is added.
  MOLANG_BLENDING_ADD,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum molang_blending molang_blending;
#else
typedef uint32_t molang_blending;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A callback's arguments as values of any kind. They last until the callback returns.
//
// Threads: the callback's.
typedef struct molang_arguments molang_arguments;

// Runs a program or a group over many rows, with SIMD and, for large runs, threads. Keep it from
// frame to frame: it plans once for each set of columns, then allocates nothing on one thread.
//
// Threads: one at a time.
typedef struct molang_batch molang_batch;

// The limits and bindings for new engines and libraries.
//
// Most queries need no binding: one with no arguments, or only literal ones, is a slot that the
// host fills, which is faster. Names are written as in Molang, and `molang_engine_new` checks
// them. A later binding replaces an earlier one or a built-in query.
//
// Threads: any number at once.
typedef struct molang_builder molang_builder;

// A file of a pack, or a saved entity.
//
// Threads: any number at once.
typedef struct molang_bytes molang_bytes;

// The variables and inputs of one entity: all that lasts from one evaluation to the next. Any
// program of its engine can run on it, including those compiled later.
//
// The text of a value that comes from a context lasts until the next value does, a tree until the
// next tree, and a list of variables until the next list.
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

// What `molang_check` has found. What it lends lasts until it is freed.
//
// Threads: any number at once.
typedef struct molang_findings molang_findings;

// Sources that run together, such as an animation's channels or a particle's fields, each giving
// a number. They run in order and see earlier ones' assignments, and repeated work is done once.
//
// Threads: any number at once, each with its own context.
typedef struct molang_group molang_group;

// All entities of one type, which are stepped together.
//
// What it lends lasts until the same function is called on it again, unless that function says
// otherwise. Geometries, and the texts of looks, states and events, last until it is freed. A skin's
// last while it is worn, a controller's that the server has named while that is listed, and a string
// that you have set while an entity has it. A reload ends every loan.
//
// Threads: one at a time, even to read. Herds share nothing, so several may step at once.
typedef struct molang_herd molang_herd;

// Packs that are ready to play: it makes herds of entities and scenes of particles. What it lends
// lasts until it is freed.
//
// Threads: any number at once.
typedef struct molang_library molang_library;

// How to read and run a source. One engine can mix sources with different options.
//
// Threads: any number at once.
typedef struct molang_options molang_options;

// Every particle effect in a scene. Units are blocks, seconds and degrees, in a right-handed world
// with y up. What the host asks of an emitter happens at the start of the next step.
//
// An array that it lends lasts until the same function is called again on this scene. The texts of
// layers and events last until it is freed or reloaded.
//
// Threads: one at a time, even to read.
typedef struct molang_particles molang_particles;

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

// All that a client shows: entities, their items and particle effects. You pass on what your packets
// say, and it works out the inputs that follow. The world is the game's, in blocks with y up.
//
// A list that it lends lasts until the same function is called on it again, unless that function says
// otherwise. A geometry lasts for as long as any entity has it.
//
// Threads: one at a time, even to read.
typedef struct molang_scene molang_scene;

// A geometry and the name of a texture, for entities of any herd to wear, or to play as a bare model.
// What it lends lasts until it is freed.
//
// Threads: any number at once.
typedef struct molang_skin molang_skin;

// Packs for a new library, of which a later one overrides an earlier. `molang_library_open` needs
// none, if all the packs are on disk and the default limits will do.
//
// Threads: any number at once.
typedef struct molang_stack molang_stack;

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

// A value with all that it holds: a struct with its members, or an array with its elements. A value
// of any other kind is a tree with no children.
typedef struct molang_tree {
  // A member's name, which the library gives in lower case. Otherwise NULL, or ignored.
  const char *name;
  molang_value value;
  // The library gives members in the order of their names.
  const struct molang_tree *children;
  size_t child_count;
} molang_tree;

// What a callback is asked. It and all that it points to last until the callback returns.
// Later versions may add fields at the end.
typedef struct {
  // As given when the callback was bound.
  void *user_data;
  // As given to the evaluation. NULL for a pure function, and in a library.
  void *state;
  const molang_value *arguments;
  size_t argument_count;
  // For the entity hooks, the entity. In a library, the entity or the emitter. Otherwise 0.
  uint64_t entity;
  // For the hooks of `->`, the full name on its right, in lower case. Otherwise empty.
  const char *name;
  // In a batch, the row. Otherwise 0, and always for a pure function.
  uint32_t row;
  // For `molang_arguments_tree`, which gives an argument with its members or elements.
  molang_arguments *whole_arguments;
} molang_call;

// A function of the host. Its answer is missing unless it sets one.
//
// It runs on the thread that evaluates, so on several at once if they share an engine. It may
// call the library, but the context, batch, herd or scene that is running refuses every call. It must
// return: no exception and no `longjmp` may leave it.
typedef void (*molang_callback)(const molang_call *call, molang_result *result);

// Releases a callback's user data, or is NULL. It is called once for each binding: by whichever
// call frees the last builder, engine, library or other handle that needs it, or at once if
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
  // For `molang_arguments_value` and `molang_arguments_tree`.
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

// Takes rows of a run until none are left. Any number of threads may call it at once.
typedef void (*molang_task)(void *task_data);

// Has `task(task_data)` called on as many of the host's threads as it likes, its own included, and
// returns once all those calls have. Whatever rows they leave, the library runs afterwards.
typedef void (*molang_share)(void *user_data, molang_task task, void *task_data);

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

// A file in memory.
typedef struct {
  // With `/` between folders, such as `entity/moth.json`.
  const char *path;
  const void *data;
  size_t size;
} molang_file;

// A fault in a pack. The faulty piece is left out, and the rest plays.
typedef struct {
  // All of it as a compiler would print it, with no final newline. It is safe to print. The first
  // 100 of a list show the faulty line.
  const char *text;
  // The cause alone.
  const char *message;
  // Its kind, such as "syntax", "missing" or "limit".
  const char *code;
  // The path by which the file was reached, which is not made safe to print.
  const char *file;
  // From 1.
  size_t line;
  // In characters, from 1.
  size_t column;
  bool is_warning;
} molang_problem;

// A JSON or Molang file of a library's packs.
typedef struct {
  // Inside its pack, such as `sounds/sound_definitions.json`.
  const char *path;
  // A number that the files of one pack share, and that is larger for a later pack.
  size_t pack;
  // UTF-8, with no NUL at the end. JSON may have comments and trailing commas.
  const uint8_t *data;
  size_t size;
} molang_json_file;

// One entity of a herd, until it is removed. It is never 0, and no other entity or emitter has it.
typedef uint64_t molang_entity_id;

// A query or a variable that an entity type or an effect reads, and that only the host can set.
typedef struct {
  // All of it, by which it is set: `query.position_delta(1)`.
  const char *text;
  // What comes before the arguments: `query.position_delta`.
  const char *name;
  // The numbers and strings in its brackets.
  const molang_value *arguments;
  size_t argument_count;
} molang_input_name;

// A name that a herd has resolved: the fast way to set it. It is good for that herd alone, even
// after a reload. 0 is never an input.
typedef uint64_t molang_input;

// A bone as its geometry has it at rest.
typedef struct {
  // Spelled as in the geometry.
  const char *name;
  // The index of its parent, or -1.
  int32_t parent;
  // The point that it turns about.
  float pivot[3];
  // In degrees.
  float rotation[3];
} molang_bone;

// A textured rectangle of a geometry. Its bone's matrix puts it in place.
typedef struct {
  // Where the texture's top left, top right, bottom right and bottom left go. That is clockwise
  // from outside, once x is mirrored.
  float corners[4][3];
  // The texture's left, top, right and bottom, from 0 to 1.
  float uv[4];
  // The index of its bone.
  uint32_t bone;
} molang_face;

// A corner of a geometry's mesh, at rest. Its bone's matrix puts it in place.
typedef struct {
  float position[3];
  // It points outwards, and has length 1.
  float normal[3];
  // From the texture's top left at 0 to its bottom right at 1.
  float uv[2];
  // The index of its bone.
  uint32_t bone;
} molang_vertex;

// The box outside which nothing of a geometry is drawn, in blocks. It is as deep as it is wide.
typedef struct {
  // Its centre, from the entity's origin.
  float offset[3];
  float width;
  float height;
} molang_visible_bounds;

// One model of an entity type. Its address stays the same until its herd is reloaded or freed, or
// for a skin's until that is freed, so it can be the key for a mesh that is uploaded once. Later versions may add fields at the end.
//
// Its axes and units are the file's: sixteenths of a block, with y up, the front towards -z and the
// entity's right towards -x. A right-handed renderer mirrors x.
typedef struct {
  // Such as `geometry.cow`.
  const char *id;
  const molang_bone *bones;
  size_t bone_count;
  // Of its cubes and texture meshes.
  const molang_face *faces;
  size_t face_count;
  // All that it draws, polygons too, as one mesh to upload.
  const molang_vertex *vertices;
  size_t vertex_count;
  // Three for each triangle, which go round as a face's corners do.
  const uint32_t *indices;
  size_t index_count;
  // NULL if its file gives none.
  const molang_visible_bounds *visible_bounds;
} molang_geometry;

// An affine transform. A point `p` goes to `row[0] * p.x + row[1] * p.y + row[2] * p.z + row[3]`
// for each row in turn, so a shader takes it as three `vec4`s.
typedef struct {
  float rows[3][4];
} molang_matrix;

// How a render controller draws one bone.
typedef struct {
  // Such as `entity_alphatest`, or NULL.
  const char *material;
  // It says nothing about the bone's children.
  bool is_visible;
} molang_part;

// What one render controller draws.
typedef struct {
  // The render controller's identifier.
  const char *controller;
  const molang_geometry *geometry;
  // For each of the geometry's bones, what takes its faces from where the file has them to where
  // they are now. The look's `scale` is apart.
  const molang_matrix *matrices;
  // One for each of the geometry's bones.
  const molang_part *parts;
  // Names for `molang_library_texture`. Most materials use the first alone, and there may be none.
  const char *const *textures;
  size_t texture_count;
  // The red, green, blue and alpha that multiply the texture.
  float color[4];
  // A colour to mix in afterwards, by its alpha.
  float overlay[4];
  // The overlay while the entity is hurt.
  float hurt_overlay[4];
  // The overlay while the entity burns.
  float fire_overlay[4];
  // What to multiply texture coordinates by.
  float uv_scale[2];
  // What to add to them afterwards.
  float uv_offset[2];
  // What to multiply the light by.
  float light;
  // Whether it is as bright in the dark.
  bool ignores_lighting;
} molang_draw;

// One entity as the last step left it. Later versions may add fields at the end.
typedef struct {
  // What to draw, in order.
  const molang_draw *draws;
  size_t draw_count;
  // The entity's own geometry: the first that is drawn, or else its `default`, or else NULL.
  const molang_geometry *geometry;
  // The scale of the whole entity about its origin, which the host applies with its place.
  float scale[3];
} molang_look;

// What the animations add to a bone's bind pose.
typedef struct {
  // In sixteenths of a block.
  float position[3];
  // In degrees.
  float rotation[3];
  // 1 is the bone's own size.
  float scale[3];
} molang_pose;

// An animation controller that is playing.
typedef struct {
  // The controller's short name.
  const char *controller;
  // The name of its state.
  const char *name;
} molang_state;

// An animation to start on one entity, as `/playanimation` and emotes describe it. Zeros give the
// game's defaults, so `{.name = "wave"}` is enough.
typedef struct {
  // One of the entity's short names, or the identifier of any clip in the packs.
  const char *name;
  // Molang that stops it once it is true. `0` means never. Default: `query.any_animation_finished`.
  const char *stop_when;
  // The controller that plays it: one of the entity's own, or any other name, which then plays after
  // `animate`. Default: `__runtime_controller`.
  const char *controller;
  // What that goes on to: one of its own states, or another animation. Default: `default`.
  const char *next_state;
  // The seconds that it takes to fade out once it stops.
  float blend_out;
} molang_animation;

// A sound, a particle effect or a command of the last step.
typedef struct {
  molang_entity_id entity;
  molang_entity_event_kind kind;
  // A number for the place in the type's files that it comes from.
  uint32_t source;
  // The full identifier of the sound or effect, or the command's text.
  const char *name;
  // Where it happens, or NULL for the entity's origin.
  const char *locator;
  // The `pre_effect_script`, or NULL.
  const char *script;
  // Whether it moves with the entity.
  bool is_bound;
} molang_entity_event;

// The path of one particle in one step.
typedef struct {
  // Where its centre was.
  float from[3];
  // Where its centre ends up.
  float to[3];
  // The effect's `collision_radius`.
  float radius;
  // The direction out of the surface that it meets, or else zero.
  float normal[3];
} molang_sweep;

// For each sweep that meets a surface, sets `normal`, and moves `to` to a free point near it.
typedef void (*molang_collide)(void *user_data, molang_sweep *sweeps, size_t count);

// Says for each of `count` positions, which are three numbers each, whether the block there is one
// of `blocks`, such as `minecraft:water`. An answer that is left as it is lets its particle live.
typedef void (*molang_is_in_blocks)(void *user_data,
                                    const char *const *blocks,
                                    size_t block_count,
                                    const float *positions,
                                    bool *answers,
                                    size_t count);

// One particle's quad, whose corners are `position` +/- `right` +/- `up`. The texture's top left is
// at `position - right + up`. It is seen from both sides.
typedef struct {
  float position[3];
  float right[3];
  float up[3];
  // Its part of the texture: left, top, right and bottom, from 0 to 1.
  float uv[4];
  // Multiplies the texture: red, green, blue and alpha, from 0 to 1.
  float color[4];
} molang_instance;

// Multiplies each instance's colour by the light at its position. Only effects that have
// `particle_appearance_lighting` ask.
typedef void (*molang_light)(void *user_data, molang_instance *instances, size_t count);

// The blocks and the light around a scene. Any function may be NULL, and all zeroes is empty.
//
// Each is asked about many particles of one effect at once, on the calling thread. The scene that is
// running refuses every call from it. It must return: no exception and no `longjmp` may leave it.
typedef struct {
  void *user_data;
  molang_collide collide;
  molang_is_in_blocks is_in_blocks;
  molang_light light;
} molang_world;

// One playing copy of an effect. It is never 0, and good for its own scene alone. An emitter ends by
// itself, so its id may outlive it: calls with it then succeed, and do nothing.
typedef uint64_t molang_emitter_id;

// Something that an effect's event did in the last step.
typedef struct {
  // The emitter that fired it, or whose particle did.
  molang_emitter_id emitter;
  molang_particle_event_kind kind;
  // Where the particle or the emitter was.
  float position[3];
  // The sound's name, the line, or the effect's identifier. It is the pack's own text.
  const char *name;
} molang_particle_event;

// Where an emitter or an entity is. All zeroes is the origin, with the world's axes.
typedef struct {
  float position[3];
  // Its x, y and z axes, whose lengths do not matter. Zeroes stand for the world's.
  float axes[3][3];
  // Whether it is on an entity, whose box has the corners `low` and `high` as the emitter sees
  // them. `emitter_shape_entity_aabb` fills that box.
  bool is_on_entity;
  float low[3];
  float high[3];
} molang_placement;

// Says where an entity is, in a placement that starts as zeroes. With the world's axes it faces -z.
// The scene and the herd refuse every call from it, and no exception may leave it.
typedef void (*molang_locate)(void *user_data, molang_entity_id entity, molang_placement *placement);

// Like `molang_locate`, and also gives the scale that the server has set, which starts as 1.
typedef void (*molang_locate_scaled)(void *user_data,
                                     molang_entity_id entity,
                                     molang_placement *placement,
                                     float *scale);

// Where a scene is seen from, which billboards face.
typedef struct {
  float position[3];
  // Where it looks. Its length does not matter.
  float forward[3];
  // The top of its picture is as near this as can be: `{0, 1, 0}` for an upright camera.
  float up[3];
  // Whether each layer of `MOLANG_BLENDING_BLEND` is to go from the furthest to the nearest.
  bool is_sorted;
} molang_camera;

// The particles that have one texture and one material.
typedef struct {
  // A name for `molang_library_texture`, or one of the game's atlases, such as `atlas.terrain`.
  const char *texture;
  const char *material;
  // What that material does.
  molang_blending blending;
  // The quads, to upload as they are.
  const molang_instance *instances;
  size_t instance_count;
} molang_layer;

// One particle, for tools and tests.
typedef struct {
  // Its effect's identifier.
  const char *effect;
  molang_emitter_id emitter;
  // In seconds.
  float age;
  // Half its width and height, as the pack gives them.
  float size[2];
  // In degrees, anticlockwise as seen from its front.
  float rotation;
  // Its quad, without light.
  molang_instance instance;
} molang_particle;

// The flags of one of a pack's materials, or one of the game's.
typedef struct {
  molang_blending blending;
  // Whether transparent texels are not drawn. One that is blended may be so too.
  bool is_cut_out;
  // Whether a face is drawn from behind too.
  bool is_two_sided;
  // Whether it hides what is drawn behind it later.
  bool writes_depth;
  // Whether a texel glows as its alpha falls. If it is cut out too, only a texel that is 0 in all four
  // channels is transparent.
  bool is_emissive;
  // Whether a texel's alpha says how much of the entity's tint it takes.
  bool masks_tint;
  // Whether it takes the overlay colour.
  bool takes_overlay;
  // Whether a draw's later textures lie over its first, as a horse's markings do.
  bool is_layered;
} molang_material;

// Where a scene is seen from. All that it gives to draw is measured from here, along the world's axes.
typedef struct {
  double position[3];
  // Where it looks. Its length does not matter.
  float forward[3];
  // The top of its picture is as near this as can be: `{0, 1, 0}` for an upright camera.
  float up[3];
  // In degrees from the picture's top to its bottom. With 0 it sees all around it.
  float field_of_view;
  // The picture's width over its height.
  float aspect;
  // How many blocks away it sees entities, or 0 for any distance.
  float distance;
  // Whether each layer of `MOLANG_BLENDING_BLEND` is to go from the furthest to the nearest.
  bool is_sorted;
} molang_view;

// Where an entity is and how it is turned, as a server's packet has it. Angles are in degrees. A yaw
// of 0 faces +z and one of 90 faces -x, and a positive pitch looks down.
typedef struct {
  // Of its feet.
  double position[3];
  // Of its body.
  float yaw;
  // It is the world's too, so give `yaw` again for a head that looks ahead.
  float head_yaw;
  float pitch;
  // How long it takes to glide there. With 0 it is there in the next step.
  float seconds;
  // Whether it gets there without a walk or a speed, as it does with its first motion.
  bool is_teleport;
} molang_motion;

// The attachable that draws one of an entity's items.
typedef struct {
  // Such as `main_hand`.
  const char *slot;
  const char *id;
  // It is good for the functions that set and read values, and for `molang_scene_locator`.
  molang_entity_id entity;
} molang_attachable;

// One geometry to draw, of an entity or of one of its attachables.
typedef struct {
  // The entity or the attachable.
  molang_entity_id entity;
  // Its `matrices` take vertices all the way to blocks from the camera, so triangles go clockwise from
  // outside. Its `overlay` is the one to use, which is red while the entity is hurt or dead.
  molang_draw draw;
  // One for each of the geometry's bones.
  const molang_material *materials;
  // What the matrices have in common: the entity's place, turn and scale.
  molang_matrix transform;
} molang_mesh_instance;

// A sound or a command of a scene's last step.
typedef struct {
  // `MOLANG_ENTITY_EVENT_SOUND` or `MOLANG_ENTITY_EVENT_COMMAND`.
  molang_entity_event_kind kind;
  // The sound's identifier, or the command's text.
  const char *name;
  // Who set it off, or holds the attachable that did. It is 0 for a particle's sound.
  molang_entity_id entity;
  // Where in the world it happens.
  double position[3];
} molang_scene_event;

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

// A struct as a tree, which points to its members. `name` may be NULL unless it is a member itself.
molang_tree molang_struct(const char *name, const molang_tree *members, size_t count);

// An array as a tree, which points to its elements. `name` may be NULL unless it is a member.
molang_tree molang_array(const char *name, const molang_tree *elements, size_t count);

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

// Like `molang_builder_constant`, for a struct or an array too. The tree is copied.
molang_status molang_builder_constant_tree(molang_builder *builder,
                                           const char *name,
                                           const molang_tree *tree,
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

// Sets a callback's answer to a value of any kind, such as a struct. The tree is copied.
molang_status molang_result_set_tree(molang_result *result,
                                     const molang_tree *tree,
                                     molang_error **error);

// Sets a callback's answer to a variable of `context`, as another entity sees it through `->`:
// missing unless it is public, and a struct with all its members.
molang_status molang_result_set_public(molang_result *result,
                                       molang_context *context,
                                       const char *name,
                                       molang_error **error);

// Gives one argument, such as a string, for a block's `rows[position]`. A `molang_call` has only
// position 0. Past the last of either, it is missing. Its text lasts until the next value is given, or
// the callback returns.
molang_status molang_arguments_value(molang_arguments *arguments,
                                     size_t argument,
                                     size_t position,
                                     molang_value *value,
                                     molang_error **error);

// Like `molang_arguments_value`, with the argument's members or elements. Every such tree lasts until
// the callback returns.
molang_status molang_arguments_tree(molang_arguments *arguments,
                                    size_t argument,
                                    size_t position,
                                    const molang_tree **tree,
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

// Holds batches to vectors of at most this many bits: 512, 256 or 128. Results are the same at every
// width.
molang_status molang_options_max_vector_bits(molang_options *options,
                                             uint32_t bits,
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

// Sets a value of any kind, such as a whole struct. The tree is copied.
molang_status molang_context_set_tree(molang_context *context,
                                      molang_slot slot,
                                      const molang_tree *tree,
                                      molang_error **error);

// Reads a value of any kind, with its members or elements.
molang_status molang_context_get_tree(molang_context *context,
                                      molang_slot slot,
                                      const molang_tree **tree,
                                      molang_error **error);

// Lists every variable and input that is set, by its full name, in the order of those names.
molang_status molang_context_variables(molang_context *context,
                                       const molang_tree **variables,
                                       size_t *count,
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

// Like `molang_program_eval_value`, with the result's members or elements.
molang_status molang_program_eval_tree(const molang_program *program,
                                       molang_context *context,
                                       void *state,
                                       const molang_tree **tree,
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

// A column of `MOLANG_ROLE_INPUT`, whose data may be `const`.
molang_column molang_input_column(molang_element element, molang_slot slot, const void *data);

// A column of `MOLANG_ROLE_THIS`, whose data may be `const`.
molang_column molang_this_column(molang_element element, uint64_t output, const void *data);

// The same column, with `stride` bytes from one row's element to the next's.
molang_strided_column molang_strided(molang_column column, size_t stride);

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

// Gives `MOLANG_BACKEND_JIT` if native code reads the record in place. Otherwise each call is a whole
// run of a batch, which is several times slower.
molang_status molang_direct_backend(molang_direct *direct,
                                    molang_backend *backend,
                                    molang_error **error);

// Frees direct calls, unless one is running.
molang_status molang_direct_free(molang_direct *direct);

// The first byte, which lasts until they are freed. For anything but bytes it is NULL.
const uint8_t *molang_bytes_data(const molang_bytes *bytes);

// How many there are. For anything but bytes it is 0.
size_t molang_bytes_size(const molang_bytes *bytes);

// Frees bytes.
molang_status molang_bytes_free(molang_bytes *bytes);

// Makes a stack with no packs, and the default limits.
molang_status molang_stack_new(molang_stack **stack, molang_error **error);

// Chooses the subpack of the packs that are added from now on, by its folder or its name. With NULL,
// as at first, it is the one with the highest tier.
molang_status molang_stack_set_subpack(molang_stack *stack,
                                       const char *name,
                                       molang_error **error);

// Adds a folder, an archive or one file. It fails only if there is nothing at `path`: other faults
// are among `molang_library_problems`.
molang_status molang_stack_add_path(molang_stack *stack, const char *path, molang_error **error);

// Adds an archive or one file from memory, whichever the end of `name` says that it is. The bytes
// are copied.
molang_status molang_stack_add_bytes(molang_stack *stack,
                                     const char *name,
                                     const void *data,
                                     size_t size,
                                     molang_error **error);

// Adds a folder from memory. The files are copied.
molang_status molang_stack_add_files(molang_stack *stack,
                                     const molang_file *files,
                                     size_t count,
                                     molang_error **error);

// Frees a stack. Its libraries go on working.
molang_status molang_stack_free(molang_stack *stack);

// Changes a limit for all that is read from now on.
molang_status molang_stack_limit(molang_stack *stack,
                                 molang_pack_limit limit,
                                 uint64_t value,
                                 molang_error **error);

// Changes a limit for new libraries.
molang_status molang_builder_play_limit(molang_builder *builder,
                                        molang_play_limit limit,
                                        size_t value,
                                        molang_error **error);

// Reads folders, archives or single files, with the default settings. Where two define one thing,
// the later wins. It fails only if there is nothing at a path.
molang_status molang_library_open(const char *const *paths,
                                  size_t count,
                                  molang_library **library,
                                  molang_error **error);

// Makes a library from a stack as it is now. `builder` and `options` may be NULL.
//
// The builder gives limits, constants and functions, and must have no hook and no function over
// columns. A function's `molang_call` has the entity or the emitter in `entity`, and no `state`.
// The options give the back end and the width of vectors: the rest comes from the packs.
molang_status molang_library_new(const molang_stack *stack,
                                 const molang_builder *builder,
                                 const molang_options *options,
                                 molang_library **library,
                                 molang_error **error);

// Lists the files that could not be read, and why.
molang_status molang_library_problems(const molang_library *library,
                                      const molang_problem **problems,
                                      size_t *count,
                                      molang_error **error);

// Lists the identifiers of the entity types.
molang_status molang_library_entities(const molang_library *library,
                                      const char *const **ids,
                                      size_t *count,
                                      molang_error **error);

// Lists the identifiers of the attachables.
molang_status molang_library_attachables(const molang_library *library,
                                         const char *const **ids,
                                         size_t *count,
                                         molang_error **error);

// Lists the identifiers of the particle effects.
molang_status molang_library_effects(const molang_library *library,
                                     const char *const **ids,
                                     size_t *count,
                                     molang_error **error);

// Frees a library. Its herds and scenes go on working.
molang_status molang_library_free(molang_library *library);

// Finds the file for a texture, which packs name without its ending: `textures/moth.png` for
// `textures/moth`. The path is NULL if no pack has it.
molang_status molang_library_texture(const molang_library *library,
                                     const char *name,
                                     const char **path,
                                     molang_error **error);

// Reads a file that is neither JSON nor Molang, such as a texture, from the last pack that has it.
// The case of letters does not matter. The host decodes it.
molang_status molang_library_read(const molang_library *library,
                                  const char *path,
                                  molang_bytes **bytes,
                                  molang_error **error);

// Lists the JSON and Molang files in the order in which they were read, for what the host reads itself.
molang_status molang_library_json_files(const molang_library *library,
                                        const molang_json_file **files,
                                        size_t *count,
                                        molang_error **error);

// Checks folders, archives or single files, as `molang check` does with no options but `--base`.
// `bases` are the packs that they build on, which are not checked. It fails only if there is nothing
// at a path.
molang_status molang_check(const char *const *paths,
                           size_t count,
                           const char *const *bases,
                           size_t base_count,
                           molang_findings **findings,
                           molang_error **error);

// Lists the errors and warnings.
molang_status molang_findings_problems(const molang_findings *findings,
                                       const molang_problem **problems,
                                       size_t *count,
                                       molang_error **error);

// Frees what a check has found.
molang_status molang_findings_free(molang_findings *findings);

// Compiles an entity type, or else the attachable of that name, into a herd with nobody in it. What
// is faulty or missing in its files is among `molang_herd_take_problems`.
molang_status molang_library_herd(const molang_library *library,
                                  const char *id,
                                  molang_herd **herd,
                                  molang_error **error);

// Like `molang_library_herd`, for an attachable that may share its name with an entity.
molang_status molang_library_attachable(const molang_library *library,
                                        const char *id,
                                        molang_herd **herd,
                                        molang_error **error);

// Makes a herd for each identifier, on all cores.
//
// Each of `herds` receives its herd, or NULL. Unless `errors` is NULL, each of them receives its
// error, or NULL. The status and `error` tell of the first failure. Whatever the status, free all
// that is not NULL.
molang_status molang_library_herds(const molang_library *library,
                                   const char *const *ids,
                                   size_t count,
                                   molang_herd **herds,
                                   molang_error **errors,
                                   molang_error **error);

// Gives the type's identifier.
molang_status molang_herd_id(molang_herd *herd, const char **id, molang_error **error);

// Lists what has gone wrong since the last call: at first, what is faulty or missing in the type's
// files, and later, what has passed a limit while playing.
molang_status molang_herd_take_problems(molang_herd *herd,
                                        const molang_problem **problems,
                                        size_t *count,
                                        molang_error **error);

// Adds an entity. Its seed is the number of those that the herd has spawned before it.
molang_status molang_herd_spawn(molang_herd *herd, molang_entity_id *entity, molang_error **error);

// Removes an entity. The last of `molang_herd_entities` takes its place in that list.
molang_status molang_herd_remove(molang_herd *herd, molang_entity_id entity, molang_error **error);

// Lists who is in the herd. The list lasts until a spawn or a removal.
molang_status molang_herd_entities(molang_herd *herd,
                                   const molang_entity_id **entities,
                                   size_t *count,
                                   molang_error **error);

// Starts an entity's random numbers afresh.
molang_status molang_herd_seed(molang_herd *herd,
                               molang_entity_id entity,
                               uint64_t seed,
                               molang_error **error);

// Plays every entity on by some seconds, and makes their matrices. It runs on the calling thread.
// Nothing that a pack does is an error here: see `molang_herd_take_problems`.
molang_status molang_herd_step(molang_herd *herd, float seconds, molang_error **error);

// Gives an attachable what it needs of its holder, so that its matrices come out in the holder's
// space. Call it in each frame, after the holders' step and before the items'.
molang_status molang_herd_hold(molang_herd *items,
                               molang_entity_id item,
                               molang_herd *holders,
                               molang_entity_id holder,
                               molang_error **error);

// Tells whether all that has run was vectorised. A loop, an array or a struct in the pack may make
// its part go row by row, which changes only the speed.
molang_status molang_herd_is_vectorised(molang_herd *herd,
                                        bool *is_vectorised,
                                        molang_error **error);

// Frees a herd, unless it is running.
molang_status molang_herd_free(molang_herd *herd);

// Lists the names that the type reads and that only the host can set, in order. Until it does they
// are missing, and read as 0.
molang_status molang_herd_inputs(molang_herd *herd,
                                 const molang_input_name **inputs,
                                 size_t *count,
                                 molang_error **error);

// Resolves a name as Molang writes it: `q.is_baby`, `v.attack_time`, `q.position(1)`. Look it up
// once and keep it. The type need not read it, as its attachables may.
molang_status molang_herd_input(molang_herd *herd,
                                const char *name,
                                molang_input *input,
                                molang_error **error);

// Sets a number, which stays until it is set again.
molang_status molang_herd_set(molang_herd *herd,
                              molang_entity_id entity,
                              molang_input input,
                              float number,
                              molang_error **error);

// Sets a number for each of `molang_herd_entities`, in that order.
molang_status molang_herd_fill(molang_herd *herd,
                               molang_input input,
                               const float *numbers,
                               size_t count,
                               molang_error **error);

// Sets an input or a variable by its name, to a number, a string, a resource or an entity. A missing
// value unsets it. A struct is set by its members' names, such as `v.color.r`.
molang_status molang_herd_set_value(molang_herd *herd,
                                    molang_entity_id entity,
                                    const char *name,
                                    molang_value value,
                                    molang_error **error);

// Reads an input or a variable, of any kind.
molang_status molang_herd_get_tree(molang_herd *herd,
                                   molang_entity_id entity,
                                   const char *name,
                                   const molang_tree **tree,
                                   molang_error **error);

// Lists each `variable.` that is set, by its full name, in the order of those names.
molang_status molang_herd_variables(molang_herd *herd,
                                    molang_entity_id entity,
                                    const molang_tree **variables,
                                    size_t *count,
                                    molang_error **error);

// Tells how an entity looks. The look lasts until the next one, or until a step, a spawn or a removal.
// Its matrices are the herd's own, and outlast the next look.
molang_status molang_herd_look(molang_herd *herd,
                               molang_entity_id entity,
                               const molang_look **look,
                               molang_error **error);

// Lists a matrix for each bone of an entity's own geometry, with less work than a look takes. They
// are the herd's own, and last until a step, a spawn or a removal.
molang_status molang_herd_matrices(molang_herd *herd,
                                   molang_entity_id entity,
                                   const molang_matrix **matrices,
                                   size_t *count,
                                   molang_error **error);

// Gives the pose of the bone with this index in an entity's own geometry.
molang_status molang_herd_pose(molang_herd *herd,
                               molang_entity_id entity,
                               size_t bone,
                               molang_pose *pose,
                               molang_error **error);

// Gives a locator's place and turn, in the same space as the matrices. One that the entity lacks is
// its origin, and `*is_found` tells which it was, unless that pointer is NULL.
molang_status molang_herd_locator(molang_herd *herd,
                                  molang_entity_id entity,
                                  const char *name,
                                  molang_matrix *matrix,
                                  bool *is_found,
                                  molang_error **error);

// Lists an entity's controllers that are playing, with their states.
molang_status molang_herd_states(molang_herd *herd,
                                 molang_entity_id entity,
                                 const molang_state **states,
                                 size_t *count,
                                 molang_error **error);

// Compiles all that an animation needs, so that `molang_herd_play` has only to start it. What the
// clip reads joins the herd's inputs.
molang_status molang_herd_prepare(molang_herd *herd,
                                  const molang_animation *animation,
                                  molang_error **error);

// Starts an animation on one entity, from time 0 in the next step. It fails, and changes nothing, if
// there is no such clip or the stop expression does not compile.
molang_status molang_herd_play(molang_herd *herd,
                               molang_entity_id entity,
                               const molang_animation *animation,
                               molang_error **error);

// Makes a skin with one of the packs' geometries. The texture is any name that you will know again.
molang_status molang_library_skin(const molang_library *library,
                                  const char *geometry,
                                  const char *texture,
                                  molang_skin **skin,
                                  molang_error **error);

// Makes a skin from the bytes of a geometry file, as a server sends them. `geometry` is the identifier
// of the one to take, or NULL for the file's first.
molang_status molang_library_read_skin(const molang_library *library,
                                       const void *data,
                                       size_t size,
                                       const char *geometry,
                                       const char *texture,
                                       molang_skin **skin,
                                       molang_error **error);

// Gives its model, at the address that a look of any wearer has for it.
molang_status molang_skin_geometry(const molang_skin *skin,
                                   const molang_geometry **geometry,
                                   molang_error **error);

// Lists what is faulty in its geometry, and was left out.
molang_status molang_skin_problems(const molang_skin *skin,
                                   const molang_problem **problems,
                                   size_t *count,
                                   molang_error **error);

// Gives one entity a skin in place of its type's default geometry and texture, or takes it off with
// NULL. The entity's last look and its matrices end.
molang_status molang_herd_set_skin(molang_herd *herd,
                                   molang_entity_id entity,
                                   const molang_skin *skin,
                                   molang_error **error);

// Makes a herd of a bare model: a geometry and a texture with no entity file. Its entities stand at
// rest until `molang_herd_play`.
molang_status molang_library_model(const molang_library *library,
                                   const molang_skin *model,
                                   molang_herd **herd,
                                   molang_error **error);

// Frees the handle. The skin itself is freed with its last wearer.
molang_status molang_skin_free(molang_skin *skin);

// Lists the events of the last step. Those of one entity are in order.
molang_status molang_herd_events(molang_herd *herd,
                                 const molang_entity_event **events,
                                 size_t *count,
                                 molang_error **error);

// Gives an entity's inputs, variables, states, times and random position, in a format that later
// versions will read.
molang_status molang_herd_save(molang_herd *herd,
                               molang_entity_id entity,
                               molang_bytes **bytes,
                               molang_error **error);

// Makes an entity the one that was saved, which it shows from the next step on. It fails, and
// changes nothing, if the bytes are damaged, of a later format or of another type.
molang_status molang_herd_restore(molang_herd *herd,
                                  molang_entity_id entity,
                                  const void *data,
                                  size_t size,
                                  molang_error **error);

// Plays the same type from another library. Entities keep all that `molang_herd_save` does, and
// their ids and the inputs stay good. All that the herd has lent ends, unless it fails.
molang_status molang_herd_reload(molang_herd *herd,
                                 const molang_library *library,
                                 molang_error **error);

// A world that is solid below `*height`, to which it points. For NULL it is empty.
molang_world molang_floor(const float *height);

// Makes an empty scene. Each effect is compiled when it is first used.
molang_status molang_library_particles(const molang_library *library,
                                       molang_particles **particles,
                                       molang_error **error);

// Chooses the random numbers. The seed is 0 at first, and one seed with the same calls gives the
// same bits on every back end.
molang_status molang_particles_seed(molang_particles *particles,
                                    uint64_t seed,
                                    molang_error **error);

// Sets whether large effects may use the library's threads, as they may at first. Results are the
// same either way.
molang_status molang_particles_set_parallel(molang_particles *particles,
                                            bool is_parallel,
                                            molang_error **error);

// Plays every effect for some seconds. `world` may be NULL. An effect that passes a limit loses its
// emitters and particles and is among `molang_particles_take_problems`. The rest play on.
molang_status molang_particles_step(molang_particles *particles,
                                    float seconds,
                                    const molang_world *world,
                                    molang_error **error);

// Moves the origin of the world to this point, which is subtracted from the position of every emitter
// and particle. Positions are floats, so do this as the camera travels, by whole blocks.
molang_status molang_particles_shift_origin(molang_particles *particles,
                                            float x,
                                            float y,
                                            float z,
                                            molang_error **error);

// Plays the same effects from other packs, or from the same ones read again. Emitters keep their ids,
// ages and variables, and particles live on. An effect that is gone loses both, and is among
// `molang_particles_take_problems`. All that the scene has lent ends.
molang_status molang_particles_reload(molang_particles *particles,
                                      const molang_library *library,
                                      molang_error **error);

// Lists what the effects' events did in the last step.
molang_status molang_particles_events(molang_particles *particles,
                                      const molang_particle_event **events,
                                      size_t *count,
                                      molang_error **error);

// Lists what has gone wrong since the last call: faults in the effects' files, and effects that were
// stopped.
molang_status molang_particles_take_problems(molang_particles *particles,
                                             const molang_problem **problems,
                                             size_t *count,
                                             molang_error **error);

// Tells how many particles are alive.
molang_status molang_particles_count(molang_particles *particles,
                                     size_t *count,
                                     molang_error **error);

// Tells whether every effect has last run as vector loops. One that uses an array, a struct as a
// whole or a long loop goes a particle at a time, which is many times slower.
molang_status molang_particles_is_vectorised(molang_particles *particles,
                                             bool *is_vectorised,
                                             molang_error **error);

// Frees a scene, unless it is running.
molang_status molang_particles_free(molang_particles *particles);

// Compiles an effect now, with all the effects that it starts, so that playing it generates no code
// later.
molang_status molang_particles_prepare(molang_particles *particles,
                                       const char *effect,
                                       molang_error **error);

// Plays an effect as the game's `/particle` does: a manual one gives one particle and ends with it,
// one that loops plays one loop, and any other is started.
molang_status molang_particles_emit(molang_particles *particles,
                                    const char *effect,
                                    const molang_placement *at,
                                    molang_emitter_id *emitter,
                                    molang_error **error);

// Starts an emitter. A manual one waits for `molang_particles_ask`.
molang_status molang_particles_start(molang_particles *particles,
                                     const char *effect,
                                     const molang_placement *at,
                                     molang_emitter_id *emitter,
                                     molang_error **error);

// Starts and stops the effects that a herd's last step asks for, and keeps them on their entities'
// locators. Call it once after each step of the herd.
molang_status molang_particles_follow(molang_particles *particles,
                                      molang_herd *herd,
                                      molang_locate locate,
                                      void *user_data,
                                      molang_error **error);

// Like `molang_particles_follow`, for entities that the server may have scaled.
molang_status molang_particles_follow_scaled(molang_particles *particles,
                                             molang_herd *herd,
                                             molang_locate_scaled locate,
                                             void *user_data,
                                             molang_error **error);

// Lists the names that an effect reads and never assigns. Asking compiles the effect.
molang_status molang_particles_inputs(molang_particles *particles,
                                      const char *effect,
                                      const molang_input_name **inputs,
                                      size_t *count,
                                      molang_error **error);

// Gives one of an emitter's variables or queries a value. A struct is set by its members' names,
// such as `v.color.r`. A name that the effect does not read is ignored.
molang_status molang_particles_set_value(molang_particles *particles,
                                         molang_emitter_id emitter,
                                         const char *name,
                                         molang_value value,
                                         molang_error **error);

// Asks a manual emitter for particles. It gives as many as its `max_particles` allows.
molang_status molang_particles_ask(molang_particles *particles,
                                   molang_emitter_id emitter,
                                   uint32_t count,
                                   molang_error **error);

// Moves an emitter. Its particles go with it if the effect is in local space.
molang_status molang_particles_place(molang_particles *particles,
                                     molang_emitter_id emitter,
                                     const molang_placement *at,
                                     molang_error **error);

// Like `molang_particles_place`, and scales the emitter's shape and its parametric motion.
molang_status molang_particles_place_scaled(molang_particles *particles,
                                            molang_emitter_id emitter,
                                            const molang_placement *at,
                                            float scale,
                                            molang_error **error);

// Has an emitter expire, with those that are bound to it. Their particles live on.
molang_status molang_particles_stop(molang_particles *particles,
                                    molang_emitter_id emitter,
                                    molang_error **error);

// Takes an emitter away with its particles and those that are bound to it, firing no event.
molang_status molang_particles_remove(molang_particles *particles,
                                      molang_emitter_id emitter,
                                      molang_error **error);

// Tells whether an emitter may still emit, or has particles or bound emitters.
molang_status molang_particles_is_alive(molang_particles *particles,
                                        molang_emitter_id emitter,
                                        bool *is_alive,
                                        molang_error **error);

// Lists the instances of all particles, as a camera sees them. `world` may be NULL. A layer keeps
// its place in the list for good, and may be empty. Draw the opaque and cut-out layers first.
//
// This is the game's drawn frame, so it runs each `per_render_expression`.
molang_status molang_particles_draw(molang_particles *particles,
                                    const molang_camera *camera,
                                    const molang_world *world,
                                    const molang_layer **layers,
                                    size_t *count,
                                    molang_error **error);

// Lists every particle as the next drawing would show it. No variable changes.
molang_status molang_particles_list(molang_particles *particles,
                                    const molang_camera *camera,
                                    const molang_particle **list,
                                    size_t *count,
                                    molang_error **error);

// Gives a material's flags by its name. One that nobody defines is cut out and two-sided, as most mobs are.
molang_status molang_library_material(const molang_library *library,
                                      const char *name,
                                      molang_material *material,
                                      molang_error **error);

// Makes a scene with nothing in it. Each type and effect is compiled when it is first used.
molang_status molang_library_scene(const molang_library *library,
                                   molang_scene **scene,
                                   molang_error **error);

// Compiles an entity type now, so that spawning it later is quick.
molang_status molang_scene_prepare(molang_scene *scene, const char *id, molang_error **error);

// Adds an entity at the world's origin, which shows from the next step on.
molang_status molang_scene_spawn(molang_scene *scene,
                                 const char *id,
                                 molang_entity_id *entity,
                                 molang_error **error);

// Adds a bare model, which stands at rest until `molang_scene_play`.
molang_status molang_scene_spawn_model(molang_scene *scene,
                                       const molang_skin *model,
                                       molang_entity_id *entity,
                                       molang_error **error);

// Removes an entity with its attachables. Its riders dismount.
molang_status molang_scene_remove(molang_scene *scene,
                                  molang_entity_id entity,
                                  molang_error **error);

// Plays everything on by some seconds, and makes all that there is to draw. An entity outside the view
// keeps its states and times and sets off its events, but is not posed.
//
// `world` may be NULL. The positions that it is asked about are measured from `molang_scene_origin`.
molang_status molang_scene_step(molang_scene *scene,
                                float seconds,
                                const molang_view *view,
                                const molang_world *world,
                                molang_error **error);

// Writes the three numbers of the place that particles are measured from while they play: a corner of a
// block near the camera, at the height 0. A step may move it. A world's functions may call this.
molang_status molang_scene_origin(const molang_scene *scene,
                                  double *origin,
                                  molang_error **error);

// Lists what has gone wrong since the last call: what is faulty or missing in the files that are in use,
// and what has passed a limit. The rest plays.
molang_status molang_scene_take_problems(molang_scene *scene,
                                         const molang_problem **problems,
                                         size_t *count,
                                         molang_error **error);

// Frees a scene, with all that is in it.
molang_status molang_scene_free(molang_scene *scene);

// Says where an entity is and how it is turned. Its walk and its speeds follow from how that changes.
molang_status molang_scene_move_to(molang_scene *scene,
                                   molang_entity_id entity,
                                   const molang_motion *motion,
                                   molang_error **error);

// Gives an entity the scale that the server sends. Until then one of Mojang's types has the scale that
// Mojang's server gives it, which is less for a baby, and any other type has 1.
molang_status molang_scene_set_scale(molang_scene *scene,
                                     molang_entity_id entity,
                                     float scale,
                                     molang_error **error);

// Gives an entity's box in blocks, which some effects fill. Until then it is 0.6 by 1.8.
molang_status molang_scene_set_size(molang_scene *scene,
                                    molang_entity_id entity,
                                    float width,
                                    float height,
                                    molang_error **error);

// Swings an entity's arm: `v.attack_time` goes from 0 to 1 in 0.3 s.
molang_status molang_scene_swing(molang_scene *scene,
                                 molang_entity_id entity,
                                 molang_error **error);

// Hurts an entity: it is red for half a second, while `q.hurt_time` counts down from 10.
molang_status molang_scene_hurt(molang_scene *scene, molang_entity_id entity, molang_error **error);

// Has an entity die, or live again. A dead one is red and falls on its side.
molang_status molang_scene_set_dead(molang_scene *scene,
                                    molang_entity_id entity,
                                    bool is_dead,
                                    molang_error **error);

// Starts the random numbers of an entity and its attachables afresh.
molang_status molang_scene_seed(molang_scene *scene,
                                molang_entity_id entity,
                                uint64_t seed,
                                molang_error **error);

// Puts an item such as `minecraft:bow` in a slot, or empties the slot with NULL. The slots are
// `main_hand`, `off_hand`, `head`, `chest`, `legs`, `feet` and `body`.
molang_status molang_scene_equip(molang_scene *scene,
                                 molang_entity_id entity,
                                 const char *slot,
                                 const char *item,
                                 molang_error **error);

// Puts an entity on a mount, or takes it off with 0. You still say where the rider is.
molang_status molang_scene_ride(molang_scene *scene,
                                molang_entity_id rider,
                                molang_entity_id mount,
                                molang_error **error);

// Gives an entity a skin, or takes it off with NULL.
molang_status molang_scene_set_skin(molang_scene *scene,
                                    molang_entity_id entity,
                                    const molang_skin *skin,
                                    molang_error **error);

// Starts an animation on an entity, as `molang_herd_play` does.
molang_status molang_scene_play(molang_scene *scene,
                                molang_entity_id entity,
                                const molang_animation *animation,
                                molang_error **error);

// Sets an input or a variable of an entity or an attachable. It wins over what the scene works out, until
// a missing value gives it back. A name is parsed once, so setting a number is quick.
molang_status molang_scene_set_value(molang_scene *scene,
                                     molang_entity_id entity,
                                     const char *name,
                                     molang_value value,
                                     molang_error **error);

// Reads an input or a variable of an entity or an attachable.
molang_status molang_scene_get_tree(molang_scene *scene,
                                    molang_entity_id entity,
                                    const char *name,
                                    const molang_tree **tree,
                                    molang_error **error);

// Lists the inputs of an entity or an attachable that the scene does not work out. Some have defaults.
molang_status molang_scene_inputs(molang_scene *scene,
                                  molang_entity_id entity,
                                  const molang_input_name **inputs,
                                  size_t *count,
                                  molang_error **error);

// Lists the attachables that draw an entity's items, in the order of their slots.
molang_status molang_scene_attachables(molang_scene *scene,
                                       molang_entity_id entity,
                                       const molang_attachable **attachables,
                                       size_t *count,
                                       molang_error **error);

// Plays an effect once, as the game's `/particle` does. `position` is three numbers.
molang_status molang_scene_emit(molang_scene *scene,
                                const char *effect,
                                const double *position,
                                molang_emitter_id *emitter,
                                molang_error **error);

// Starts an emitter. One that loops goes on until it is stopped. `position` is three numbers.
molang_status molang_scene_start(molang_scene *scene,
                                 const char *effect,
                                 const double *position,
                                 molang_emitter_id *emitter,
                                 molang_error **error);

// Gives one of an emitter's variables or queries a value.
molang_status molang_scene_set_emitter_value(molang_scene *scene,
                                             molang_emitter_id emitter,
                                             const char *name,
                                             molang_value value,
                                             molang_error **error);

// Has an emitter expire. Its particles live on.
molang_status molang_scene_stop(molang_scene *scene,
                                molang_emitter_id emitter,
                                molang_error **error);

// Moves an emitter to a place in the world. `position` is three numbers.
molang_status molang_scene_move_emitter(molang_scene *scene,
                                        molang_emitter_id emitter,
                                        const double *position,
                                        molang_error **error);

// Asks a manual emitter for particles. It gives as many as its `max_particles` allows.
molang_status molang_scene_ask(molang_scene *scene,
                               molang_emitter_id emitter,
                               uint32_t count,
                               molang_error **error);

// Takes an emitter away with its particles, firing no event.
molang_status molang_scene_remove_emitter(molang_scene *scene,
                                          molang_emitter_id emitter,
                                          molang_error **error);

// Tells whether an emitter may still emit, or has particles or bound emitters.
molang_status molang_scene_is_emitter_alive(molang_scene *scene,
                                            molang_emitter_id emitter,
                                            bool *is_alive,
                                            molang_error **error);

// Lists what the view of the last step may see, type by type. An entity's attachables come right after it.
// Use the list before you next change the scene, which may free a geometry that nobody has any more.
molang_status molang_scene_meshes(molang_scene *scene,
                                  const molang_mesh_instance **meshes,
                                  size_t *count,
                                  molang_error **error);

// Lists the particles of the last step, measured from its camera. The instances last until the next step.
// A layer keeps its place in the list for good, and may be empty.
molang_status molang_scene_layers(molang_scene *scene,
                                  const molang_layer **layers,
                                  size_t *count,
                                  molang_error **error);

// Lists the sounds and commands of the last step. Those of one entity are in order.
molang_status molang_scene_events(molang_scene *scene,
                                  const molang_scene_event **events,
                                  size_t *count,
                                  molang_error **error);

// Gives the place and turn of a locator of an entity or an attachable, from a geometry's units to blocks
// from the camera. One that it lacks is its origin, and `*is_found` tells which it was, unless that
// pointer is NULL.
molang_status molang_scene_locator(molang_scene *scene,
                                   molang_entity_id entity,
                                   const char *name,
                                   molang_matrix *matrix,
                                   bool *is_found,
                                   molang_error **error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MOLANG_H */
