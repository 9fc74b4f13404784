// A tour of the C API: one entity, a string result, a batch of particles, and an error.
#include <molang.h>
#include <stdio.h>
#include <stdlib.h>

static molang_error *error;

static void check(molang_status status) {
    if (status != MOLANG_OK) {
        fprintf(stderr, "%s\n", molang_error_message(error));
        exit(EXIT_FAILURE);
    }
}

typedef struct {
    float slope;
} World;

// query.ground_height(x), for the world that the evaluation was given.
static void ground_height(const molang_call *call, molang_result *result) {
    const World *world = (const World *)call->state;
    if (call->argument_count == 1) {
        molang_result_set(result, molang_number(call->arguments[0].number * world->slope), NULL);
    }
}

static molang_slot slot(const molang_engine *engine, const char *name) {
    molang_slot found;
    check(molang_engine_slot(engine, name, &found, &error));
    return found;
}

static void animate_a_cow(const molang_engine *engine) {
    // Once: compile, and look up the inputs.
    molang_program *hop, *skin;
    check(molang_compile(engine, "q.ground_height(8) + math.sin(q.anim_time * 90)", NULL, &hop,
                         &error));
    check(molang_compile(engine, "v.mood == 'cross' ? Texture.red : Texture.plain", NULL, &skin,
                         &error));
    molang_slot time = slot(engine, "query.anim_time"), mood = slot(engine, "variable.mood");

    // Once for each entity.
    molang_context *cow;
    check(molang_context_new(engine, &cow, &error));

    World world = {0.5f};
    for (int frame = 0; frame < 3; frame++) {
        float height;
        check(molang_context_set(cow, time, (float)frame, &error));
        check(molang_program_eval(hop, cow, &world, &height, &error));
        printf("frame %d: height %g\n", frame, height);
    }

    molang_value texture;
    check(molang_context_set_value(cow, mood, molang_string("cross"), &error));
    check(molang_program_eval_value(skin, cow, &world, &texture, &error));
    if (texture.kind == MOLANG_KIND_RESOURCE) {
        printf("skin: %s\n", texture.text);
    }

    molang_context_free(cow);
    molang_program_free(skin);
    molang_program_free(hop);
}

static void fade_particles(const molang_engine *engine) {
    // A particle's fields are one group, and a batch runs it over whole columns.
    const char *fields[] = {"(1 - v.particle_age) * v.entity_scale", "v.particle_age < 0.5"};
    molang_group *group;
    molang_batch *batch;
    check(molang_compile_group(engine, fields, 2, NULL, &group, &error));
    check(molang_group_batch(group, &batch, &error));

    // What has no column comes from a context.
    molang_context *emitter;
    check(molang_context_new(engine, &emitter, &error));
    check(molang_context_set(emitter, slot(engine, "v.entity_scale"), 2, &error));

    float ages[3] = {0, 0.25f, 0.75f}, sizes[3] = {0}, alphas[3] = {0};
    const molang_column columns[] = {
        {MOLANG_ROLE_INPUT, MOLANG_ELEMENT_FLOAT, slot(engine, "v.particle_age"), ages},
        {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 0, sizes},
        {MOLANG_ROLE_OUTPUT, MOLANG_ELEMENT_FLOAT, 1, alphas},
    };
    const size_t column_count = sizeof columns / sizeof *columns, row_count = 3;
    check(molang_batch_run(batch, emitter, NULL, columns, column_count, row_count, &error));
    for (size_t row = 0; row < row_count; row++) {
        printf("particle %zu: size %g, alpha %g\n", row, sizes[row], alphas[row]);
    }

    molang_context_free(emitter);
    molang_batch_free(batch);
    molang_group_free(group);
}

static void show_a_mistake(const molang_engine *engine) {
    molang_program *program;
    if (molang_compile(engine, "math.cos(q.anim_time * )", NULL, &program, &error) != MOLANG_OK) {
        puts(molang_error_message(error));
        molang_error_free(error);
    }
    molang_program_free(program);
}

int main(void) {
    molang_builder *builder;
    molang_engine *engine;
    check(molang_builder_new(&builder, &error));
    check(molang_builder_function(builder, "query.ground_height", ground_height, NULL, NULL,
                                  &error));
    check(molang_engine_new(builder, &engine, &error));
    molang_builder_free(builder);

    printf("molang-jit %s\n", molang_version());
    animate_a_cow(engine);
    fade_particles(engine);
    show_a_mistake(engine);

    molang_engine_free(engine);
    return EXIT_SUCCESS;
}
