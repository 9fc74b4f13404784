// What the tests are written in. The first expectation that fails ends the program.
#include <molang.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(truth) expect(truth, __FILE__, __LINE__, #truth)
#define OK(call) EXPECT((call) == MOLANG_OK)
// The call, which is given `&error`, fails with this status and these words in its message.
#define FAILS(status, words, call) EXPECT((call) == (status) && took_error(status, words))
#define REFUSED(words, call) FAILS(MOLANG_ERROR_USAGE, words, call)

static molang_error *error;

static inline void expect(bool truth, const char *file, int line, const char *source) {
    if (!truth) {
        fprintf(stderr, "%s:%d: expected %s\n%s\n", file, line, source,
                molang_error_message(error));
        exit(EXIT_FAILURE);
    }
}

static inline bool took_error(molang_status status, const char *words) {
    if (molang_error_status(error) != status || !strstr(molang_error_message(error), words)) {
        return false;
    }
    OK(molang_error_free(error));
    error = NULL;
    return true;
}

static inline bool same(const char *a, const char *b) { return a && strcmp(a, b) == 0; }

static inline molang_builder *new_builder(void) {
    molang_builder *builder;
    OK(molang_builder_new(&builder, &error));
    return builder;
}

// An engine with one context, and the last program compiled in it.
typedef struct {
    molang_engine *engine;
    molang_context *context;
    molang_program *program;
    molang_batch *batch;
} Scene;

static inline void compile(Scene *scene, const char *source, const molang_options *options) {
    OK(molang_program_free(scene->program));
    OK(molang_batch_free(scene->batch));
    OK(molang_compile(scene->engine, source, options, &scene->program, &error));
    OK(molang_program_batch(scene->program, &scene->batch, &error));
}

// Frees the builder, which may be NULL.
static inline Scene open_scene(molang_builder *builder, const char *source) {
    Scene scene = {NULL, NULL, NULL, NULL};
    OK(molang_engine_new(builder, &scene.engine, &error));
    OK(molang_builder_free(builder));
    OK(molang_context_new(scene.engine, &scene.context, &error));
    compile(&scene, source, NULL);
    return scene;
}

static inline void close_scene(Scene scene) {
    OK(molang_engine_free(scene.engine));
    OK(molang_context_free(scene.context));
    OK(molang_program_free(scene.program));
    OK(molang_batch_free(scene.batch));
}

static inline molang_slot slot(Scene scene, const char *name) {
    molang_slot found;
    OK(molang_engine_slot(scene.engine, name, &found, &error));
    return found;
}

static inline molang_cell cell(Scene scene, molang_value value) {
    molang_cell found;
    OK(molang_engine_cell(scene.engine, value, &found, &error));
    return found;
}

static inline float eval(Scene scene, void *state) {
    float number;
    OK(molang_program_eval(scene.program, scene.context, state, &number, &error));
    return number;
}

static inline molang_status run(Scene scene, const molang_column *columns, size_t count,
                                size_t rows) {
    return molang_batch_run(scene.batch, scene.context, NULL, columns, count, rows, &error);
}
