// Tests playing particle effects.
#include "moth.h"

static uint64_t last_caller;

static size_t count_of(molang_particles *scene) {
    size_t count;
    OK(molang_particles_count(scene, &count, &error));
    return count;
}

static bool is_alive(molang_particles *scene, molang_emitter_id emitter) {
    bool truth;
    OK(molang_particles_is_alive(scene, emitter, &truth, &error));
    return truth;
}

static molang_particle only_particle(molang_particles *scene) {
    const molang_camera camera = looking_north();
    const molang_particle *list;
    size_t count;
    OK(molang_particles_list(scene, &camera, &list, &count, &error));
    EXPECT(count == 1);
    return *list;
}

static void an_emitter_is_given_values_moved_stopped_and_removed(molang_particles *scene) {
    const molang_input_name *inputs;
    size_t count;
    OK(molang_particles_inputs(scene, "test:scales", &inputs, &count, &error));
    EXPECT(count == 2 &&
           same(inputs[0].text, "variable.speed") != same(inputs[1].text, "variable.speed"));

    const molang_emitter_id emitter = shed(scene, at(0, 0, 0), 1);
    const molang_placement there = at(1, 2, 3);
    OK(molang_particles_set_value(scene, emitter, "v.size", molang_number(5), &error));
    OK(molang_particles_place(scene, emitter, &there, &error));
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    const molang_particle particle = only_particle(scene);
    EXPECT(same(particle.effect, "test:scales") && particle.emitter == emitter);
    EXPECT(particle.size[0] == 5 && particle.size[1] == 2 && last_caller == emitter);
    EXPECT(particle.age == 0.5f && particle.instance.position[2] == 3);

    const molang_particle_event *events;
    OK(molang_particles_events(scene, &events, &count, &error));
    EXPECT(count == 1 && events->kind == MOLANG_PARTICLE_EVENT_SOUND && events->emitter == emitter);
    EXPECT(same(events->name, "scale.tink") && events->position[1] == 2);

    OK(molang_particles_stop(scene, emitter, &error));
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    OK(molang_particles_ask(scene, emitter, 5, &error));
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    EXPECT(count_of(scene) == 1 && is_alive(scene, emitter));
    OK(molang_particles_remove(scene, emitter, &error));
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    EXPECT(count_of(scene) == 0 && !is_alive(scene, emitter));

    // The one that takes its place is not touched through the old id.
    const molang_emitter_id next = shed(scene, there, 2);
    OK(molang_particles_remove(scene, emitter, &error));
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    EXPECT(count_of(scene) == 2 && is_alive(scene, next));

    bool is_vectorised;
    OK(molang_particles_is_vectorised(scene, &is_vectorised, &error));
    EXPECT(is_vectorised);
}

static void dim(void *user_data, molang_instance *instances, size_t count) {
    for (size_t i = 0; i < count; i++) {
        instances[i].color[0] *= *(const float *)user_data;
    }
}

static void layers_are_lit_and_sorted_and_outlast_a_step(molang_particles *scene) {
    const float depths[] = {2, 1, 3};
    OK(molang_particles_prepare(scene, "test:scales", &error));
    for (size_t i = 0; i < COUNT(depths); i++) {
        const molang_placement place = at(0, 0, depths[i]);
        molang_emitter_id emitter;
        OK(molang_particles_emit(scene, "test:scales", &place, &emitter, &error));
    }
    float light = 0.25f;
    const molang_world dusk = {&light, NULL, NULL, dim};
    const molang_camera camera = looking_north();
    const molang_layer *layers;
    size_t count;
    OK(molang_particles_set_parallel(scene, false, &error));
    OK(molang_particles_step(scene, 0.5f, &dusk, &error));
    OK(molang_particles_draw(scene, &camera, &dusk, &layers, &count, &error));
    shed(scene, at(0, 0, 0), 100);
    OK(molang_particles_step(scene, 0.5f, &dusk, &error));
    EXPECT(count == 1 && same(layers->texture, "textures/moth") && layers->instance_count == 3);
    EXPECT(same(layers->material, "particles_blend") && layers->blending == MOLANG_BLENDING_BLEND);
    for (size_t i = 0; i < layers->instance_count; i++) {
        const molang_instance quad = layers->instances[i];
        EXPECT(quad.position[2] == (float)i + 1 && quad.color[0] == 0.25f && quad.color[1] == 1);
    }
}

static void a_floor_stops_a_falling_particle(molang_particles *scene) {
    const float height = 7;
    const molang_world world = molang_floor(&height), empty = molang_floor(NULL);
    const molang_emitter_id emitter = shed(scene, at(0, 10, 0), 1);
    OK(molang_particles_set_value(scene, emitter, "v.speed", molang_number(4), &error));
    OK(molang_particles_step(scene, 0.5f, &empty, &error));
    EXPECT(only_particle(scene).instance.position[1] == 8);
    OK(molang_particles_step(scene, 0.5f, &world, &error));
    EXPECT(only_particle(scene).instance.position[1] == 7.25f);
}

static void shelf(void *user_data, molang_sweep *sweeps, size_t count) {
    (void)user_data;
    for (size_t i = 0; i < count; i++) {
        EXPECT(sweeps[i].radius == 0.25f && sweeps[i].from[1] == 10);
        sweeps[i].to[1] = 9;
        sweeps[i].normal[1] = 1;
    }
}

static void sea_in_the_west(void *user_data, const char *const *blocks, size_t block_count,
                            const float *positions, bool *answers, size_t count) {
    (void)user_data;
    EXPECT(block_count == 1 && same(blocks[0], "minecraft:water"));
    for (size_t i = 0; i < count; i++) {
        answers[i] = positions[3 * i] < 0;
    }
}

static void the_world_is_asked_about_surfaces_and_blocks(molang_particles *scene) {
    const molang_world world = {NULL, shelf, sea_in_the_west, NULL};
    shed(scene, at(-1, 10, 0), 3);
    const molang_emitter_id dry = shed(scene, at(1, 10, 0), 1);
    OK(molang_particles_step(scene, 0.5f, &world, &error));
    const molang_particle survivor = only_particle(scene);
    EXPECT(survivor.emitter == dry && survivor.instance.position[1] == 9);
}

static float first_rotation(const molang_library *library, uint64_t seed) {
    molang_particles *scene = new_particles(library);
    OK(molang_particles_seed(scene, seed, &error));
    shed(scene, at(0, 0, 0), 1);
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    const float rotation = only_particle(scene).rotation;
    OK(molang_particles_free(scene));
    return rotation;
}

static void a_seed_chooses_the_random_numbers(const molang_library *library) {
    const float rotation = first_rotation(library, 1);
    EXPECT(rotation == first_rotation(library, 1) && rotation != first_rotation(library, 2));
}

// It is turned so that its tail points along x.
static void perch(void *user_data, molang_entity_id entity, molang_placement *placement) {
    EXPECT(entity == *(const molang_entity_id *)user_data);
    placement->position[1] = 64;
    placement->axes[0][2] = -1;
    placement->axes[1][1] = placement->axes[2][0] = 1;
}

static void an_entitys_effect_starts_on_its_locator(const molang_library *library) {
    molang_particles *scene = new_particles(library);
    molang_herd *moths = new_herd(library, "test:moth");
    molang_entity_id moth = spawn(moths);
    OK(molang_herd_set_value(moths, moth, "q.mood", molang_string("cross"), &error));
    OK(molang_herd_step(moths, 0.5f, &error));
    OK(molang_particles_follow(scene, moths, perch, &moth, &error));
    OK(molang_herd_free(moths));
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    const molang_particle particle = only_particle(scene);
    const float *position = particle.instance.position;
    EXPECT(position[0] == 1 && position[1] == 64 && position[2] == 0 && particle.size[0] == 3);
    OK(molang_particles_free(scene));
}

static void half_size(void *user_data, molang_entity_id entity, molang_placement *placement, float *scale) {
    perch(user_data, entity, placement);
    EXPECT(*scale == 1);
    *scale = 0.5f;
}

static void the_servers_scale_moves_a_locator(const molang_library *library) {
    molang_particles *scene = new_particles(library);
    molang_herd *moths = new_herd(library, "test:moth");
    molang_entity_id moth = spawn(moths);
    OK(molang_herd_set_value(moths, moth, "q.mood", molang_string("cross"), &error));
    OK(molang_herd_step(moths, 0.5f, &error));
    OK(molang_particles_follow_scaled(scene, moths, half_size, &moth, &error));
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    EXPECT(only_particle(scene).instance.position[0] == 0.5f);
    OK(molang_herd_free(moths));
    OK(molang_particles_free(scene));
}

static void a_scene_outlasts_a_shift_and_a_reload(const molang_library *library) {
    molang_particles *scene = new_particles(library);
    const molang_placement far = at(1000, 0, 0);
    const molang_emitter_id emitter = shed(scene, at(0, 0, 0), 1);
    OK(molang_particles_place_scaled(scene, emitter, &far, 2, &error));
    OK(molang_particles_set_value(scene, emitter, "v.size", molang_number(5), &error));
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    OK(molang_particles_shift_origin(scene, 999, 0, 2, &error));
    OK(molang_particles_reload(scene, library, &error));
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    const molang_particle particle = only_particle(scene);
    EXPECT(particle.emitter == emitter && particle.age == 1 && particle.size[0] == 5);
    EXPECT(particle.instance.position[0] == 1 && particle.instance.position[2] == -2);
    OK(molang_particles_free(scene));
}

static void an_effect_past_a_limit_is_stopped_and_told_of_once(void) {
    molang_builder *builder = new_builder();
    OK(molang_builder_play_limit(builder, MOLANG_PLAY_LIMIT_PARTICLES, 4, &error));
    OK(molang_builder_function(builder, "q.wind", breeze, &last_caller, NULL, &error));
    molang_library *library = new_library(moth_stack(), builder);
    molang_particles *scene = new_particles(library);
    OK(molang_library_free(library));
    const molang_emitter_id emitter = shed(scene, at(0, 0, 0), 5);
    OK(molang_particles_step(scene, 0.5f, NULL, &error));
    const molang_problem *problems;
    size_t count;
    OK(molang_particles_take_problems(scene, &problems, &count, &error));
    EXPECT(count == 1 && strstr(problems->message, "`particles` limit of 4"));
    EXPECT(same(problems->file, "particles/scales.json") && !is_alive(scene, emitter));
    OK(molang_particles_take_problems(scene, &problems, &count, &error));
    EXPECT(count == 0);
    OK(molang_particles_free(scene));
}

int main(void) {
    void (*const tests[])(molang_particles *) = {
        an_emitter_is_given_values_moved_stopped_and_removed,
        layers_are_lit_and_sorted_and_outlast_a_step,
        a_floor_stops_a_falling_particle,
        the_world_is_asked_about_surfaces_and_blocks,
    };
    molang_library *library = windy_library(breeze, &last_caller);
    for (size_t i = 0; i < COUNT(tests); i++) {
        molang_particles *scene = new_particles(library);
        tests[i](scene);
        OK(molang_particles_free(scene));
    }
    a_seed_chooses_the_random_numbers(library);
    an_entitys_effect_starts_on_its_locator(library);
    the_servers_scale_moves_a_locator(library);
    a_scene_outlasts_a_shift_and_a_reload(library);
    OK(molang_library_free(library));
    an_effect_past_a_limit_is_stopped_and_told_of_once();
    return EXIT_SUCCESS;
}
