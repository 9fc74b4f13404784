// Tests that each wrong call about packs, entities and particles gets an error that names its
// cause.
#include "moth.h"

#define BAD_TEXT "a\xFF"

// A good handle of each type. A test spoils one of them.
typedef struct {
    molang_library *library;
    molang_herd *moths, *lamps;
    molang_entity_id moth, lamp;
    molang_input lift;
    molang_particles *scene;
    molang_emitter_id emitter;
} Game;

static Game game;
static const molang_placement ORIGIN = {{0}, {{0}}, false, {0}, {0}};
static const molang_camera CAMERA = {{0}, {0}, {0}, false};

// Room for results.
static struct {
    molang_library *library;
    molang_herd *herd;
    molang_particles *scene;
    molang_bytes *bytes;
    const char *text, *const *texts;
    const molang_problem *problems;
    const molang_json_file *files;
    const molang_entity_id *entities;
    const molang_input_name *inputs;
    const molang_tree *tree;
    const molang_look *look;
    const molang_matrix *matrices;
    const molang_state *states;
    const molang_entity_event *entity_events;
    const molang_particle_event *particle_events;
    const molang_layer *layers;
    const molang_particle *particles;
    molang_pose pose;
    molang_matrix matrix;
    uint64_t id;
    size_t count;
    bool truth;
} out;

static void stay(void *user_data, molang_entity_id entity, molang_placement *placement) {
    (void)user_data, (void)entity, (void)placement;
}

static void stack_calls_fail(const char *words, molang_stack *stack) {
    REFUSED(words, molang_stack_add_path(stack, "examples/pack", &error));
    REFUSED(words, molang_stack_add_bytes(stack, "a.json", "1", 1, &error));
    REFUSED(words, molang_stack_add_files(stack, MOTH_PACK, 1, &error));
    REFUSED(words, molang_stack_limit(stack, MOLANG_PACK_LIMIT_FILE_BYTES, 1, &error));
    REFUSED(words, molang_library_new(stack, NULL, NULL, &out.library, &error));
}

static void library_calls_fail(const char *words, const molang_library *library) {
    const char *id = "test:lamp";
    REFUSED(words, molang_library_problems(library, &out.problems, &out.count, &error));
    REFUSED(words, molang_library_entities(library, &out.texts, &out.count, &error));
    REFUSED(words, molang_library_attachables(library, &out.texts, &out.count, &error));
    REFUSED(words, molang_library_effects(library, &out.texts, &out.count, &error));
    REFUSED(words, molang_library_texture(library, "textures/moth", &out.text, &error));
    REFUSED(words, molang_library_read(library, "textures/moth.png", &out.bytes, &error));
    REFUSED(words, molang_library_json_files(library, &out.files, &out.count, &error));
    REFUSED(words, molang_library_herd(library, id, &out.herd, &error));
    REFUSED(words, molang_library_attachable(library, id, &out.herd, &error));
    REFUSED(words, molang_library_herds(library, &id, 1, &out.herd, NULL, &error));
    REFUSED(words, molang_library_particles(library, &out.scene, &error));
    REFUSED(words, molang_herd_reload(game.moths, library, &error));
}

static void entity_calls_fail(const char *words, molang_herd *herd, molang_entity_id entity) {
    REFUSED(words, molang_herd_remove(herd, entity, &error));
    REFUSED(words, molang_herd_seed(herd, entity, 1, &error));
    REFUSED(words, molang_herd_hold(game.lamps, game.lamp, herd, entity, &error));
    REFUSED(words, molang_herd_hold(herd, entity, game.lamps, game.lamp, &error));
    REFUSED(words, molang_herd_set(herd, entity, game.lift, 1, &error));
    REFUSED(words, molang_herd_set_value(herd, entity, "v.a", molang_number(1), &error));
    REFUSED(words, molang_herd_get_tree(herd, entity, "v.a", &out.tree, &error));
    REFUSED(words, molang_herd_variables(herd, entity, &out.tree, &out.count, &error));
    REFUSED(words, molang_herd_look(herd, entity, &out.look, &error));
    REFUSED(words, molang_herd_matrices(herd, entity, &out.matrices, &out.count, &error));
    REFUSED(words, molang_herd_pose(herd, entity, 0, &out.pose, &error));
    REFUSED(words, molang_herd_locator(herd, entity, "tail", &out.matrix, NULL, &error));
    REFUSED(words, molang_herd_states(herd, entity, &out.states, &out.count, &error));
    REFUSED(words, molang_herd_save(herd, entity, &out.bytes, &error));
    REFUSED(words, molang_herd_restore(herd, entity, "", 0, &error));
}

static void herd_calls_fail(const char *words, molang_herd *herd) {
    entity_calls_fail(words, herd, game.moth);
    REFUSED(words, molang_herd_id(herd, &out.text, &error));
    REFUSED(words, molang_herd_take_problems(herd, &out.problems, &out.count, &error));
    REFUSED(words, molang_herd_spawn(herd, &out.id, &error));
    REFUSED(words, molang_herd_entities(herd, &out.entities, &out.count, &error));
    REFUSED(words, molang_herd_step(herd, 1, &error));
    REFUSED(words, molang_herd_is_vectorised(herd, &out.truth, &error));
    REFUSED(words, molang_herd_inputs(herd, &out.inputs, &out.count, &error));
    REFUSED(words, molang_herd_input(herd, "q.lift", &out.id, &error));
    REFUSED(words, molang_herd_fill(herd, game.lift, out.pose.scale, 1, &error));
    REFUSED(words, molang_herd_events(herd, &out.entity_events, &out.count, &error));
    REFUSED(words, molang_herd_reload(herd, game.library, &error));
    molang_particles *scene = new_particles(game.library);
    REFUSED(words, molang_particles_follow(scene, herd, stay, NULL, &error));
    OK(molang_particles_free(scene));
    EXPECT(!herd || molang_herd_free(herd) == MOLANG_ERROR_USAGE);
}

static void emitter_calls_fail(const char *words, molang_particles *scene, molang_emitter_id id) {
    REFUSED(words, molang_particles_set_value(scene, id, "v.a", molang_number(1), &error));
    REFUSED(words, molang_particles_ask(scene, id, 1, &error));
    REFUSED(words, molang_particles_place(scene, id, &ORIGIN, &error));
    REFUSED(words, molang_particles_stop(scene, id, &error));
    REFUSED(words, molang_particles_remove(scene, id, &error));
    REFUSED(words, molang_particles_is_alive(scene, id, &out.truth, &error));
}

static void scene_calls_fail(const char *words, molang_particles *scene) {
    emitter_calls_fail(words, scene, game.emitter);
    REFUSED(words, molang_particles_seed(scene, 1, &error));
    REFUSED(words, molang_particles_set_parallel(scene, true, &error));
    REFUSED(words, molang_particles_step(scene, 1, NULL, &error));
    REFUSED(words, molang_particles_events(scene, &out.particle_events, &out.count, &error));
    REFUSED(words, molang_particles_take_problems(scene, &out.problems, &out.count, &error));
    REFUSED(words, molang_particles_count(scene, &out.count, &error));
    REFUSED(words, molang_particles_is_vectorised(scene, &out.truth, &error));
    REFUSED(words, molang_particles_emit(scene, "test:scales", &ORIGIN, &out.id, &error));
    REFUSED(words, molang_particles_start(scene, "test:scales", &ORIGIN, &out.id, &error));
    REFUSED(words, molang_particles_follow(scene, game.lamps, stay, NULL, &error));
    REFUSED(words, molang_particles_inputs(scene, "test:scales", &out.inputs, &out.count, &error));
    REFUSED(words, molang_particles_draw(scene, &CAMERA, NULL, &out.layers, &out.count, &error));
    REFUSED(words, molang_particles_list(scene, &CAMERA, &out.particles, &out.count, &error));
    EXPECT(!scene || molang_particles_free(scene) == MOLANG_ERROR_USAGE);
}

static void a_handle_that_is_null_or_of_another_type_is_refused(void) {
    molang_builder *builder = new_builder();
    void *const wrong[] = {NULL, builder};
    const char *const words[] = {"but got NULL", "but got another type"};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        stack_calls_fail(words[i], (molang_stack *)wrong[i]);
        library_calls_fail(words[i], (molang_library *)wrong[i]);
        herd_calls_fail(words[i], (molang_herd *)wrong[i]);
        scene_calls_fail(words[i], (molang_particles *)wrong[i]);
        EXPECT(!molang_bytes_data((molang_bytes *)wrong[i]));
        EXPECT(!molang_bytes_size((molang_bytes *)wrong[i]));
    }
    EXPECT(molang_stack_free((molang_stack *)builder) == MOLANG_ERROR_USAGE);
    EXPECT(molang_library_free((molang_library *)builder) == MOLANG_ERROR_USAGE);
    EXPECT(molang_bytes_free((molang_bytes *)builder) == MOLANG_ERROR_USAGE);
    REFUSED("`molang_builder`",
            molang_builder_play_limit(NULL, MOLANG_PLAY_LIMIT_BONES, 1, &error));
    OK(molang_builder_free(builder));
}

static void text_calls_fail(const char *words, const char *text, molang_stack *stack) {
    const molang_file file = {text, "1", 1};
    const molang_value one = molang_number(1);
    REFUSED(words, molang_stack_add_path(stack, text, &error));
    REFUSED(words, molang_stack_add_bytes(stack, text, "1", 1, &error));
    REFUSED(words, molang_stack_add_files(stack, &file, 1, &error));
    REFUSED(words, molang_library_open(&text, 1, &out.library, &error));
    REFUSED(words, molang_library_texture(game.library, text, &out.text, &error));
    REFUSED(words, molang_library_read(game.library, text, &out.bytes, &error));
    REFUSED(words, molang_library_herd(game.library, text, &out.herd, &error));
    REFUSED(words, molang_library_attachable(game.library, text, &out.herd, &error));
    REFUSED(words, molang_herd_input(game.moths, text, &out.id, &error));
    REFUSED(words, molang_herd_set_value(game.moths, game.moth, text, one, &error));
    REFUSED(words,
            molang_herd_set_value(game.moths, game.moth, "v.a", molang_string(text), &error));
    REFUSED(words, molang_herd_get_tree(game.moths, game.moth, text, &out.tree, &error));
    REFUSED(words, molang_herd_locator(game.moths, game.moth, text, &out.matrix, NULL, &error));
    REFUSED(words, molang_particles_emit(game.scene, text, &ORIGIN, &out.id, &error));
    REFUSED(words, molang_particles_start(game.scene, text, &ORIGIN, &out.id, &error));
    REFUSED(words, molang_particles_inputs(game.scene, text, &out.inputs, &out.count, &error));
    REFUSED(words, molang_particles_set_value(game.scene, game.emitter, text, one, &error));
}

static void a_bad_pointer_text_or_enum_is_refused(void) {
    molang_stack *stack = moth_stack();
    text_calls_fail("is NULL", NULL, stack);
    text_calls_fail("is not UTF-8", BAD_TEXT, stack);

    const molang_file files[] = {{"a.json", "1", 1}, {"b.json", NULL, 1}};
    REFUSED("file 1: its data is NULL", molang_stack_add_files(stack, files, 2, &error));
    REFUSED("`files` is NULL", molang_stack_add_files(stack, NULL, 1, &error));
    REFUSED("`data` is NULL", molang_stack_add_bytes(stack, "a.json", NULL, 1, &error));
    REFUSED("`paths` is NULL", molang_library_open(NULL, 1, &out.library, &error));
    REFUSED("`ids` is NULL", molang_library_herds(game.library, NULL, 1, &out.herd, NULL, &error));
    REFUSED("`herds` is NULL",
            molang_library_herds(game.library, &out.text, 1, NULL, NULL, &error));
    REFUSED("`numbers` is NULL", molang_herd_fill(game.moths, game.lift, NULL, 1, &error));
    REFUSED("`data` is NULL", molang_herd_restore(game.moths, game.moth, NULL, 1, &error));
    REFUSED("`at` is NULL",
            molang_particles_emit(game.scene, "test:scales", NULL, &out.id, &error));
    REFUSED("`at` is NULL",
            molang_particles_start(game.scene, "test:scales", NULL, &out.id, &error));
    REFUSED("`at` is NULL", molang_particles_place(game.scene, game.emitter, NULL, &error));
    REFUSED("callback is NULL",
            molang_particles_follow(game.scene, game.moths, NULL, NULL, &error));
    REFUSED("`camera` is NULL",
            molang_particles_draw(game.scene, NULL, NULL, &out.layers, &out.count, &error));
    REFUSED("`camera` is NULL",
            molang_particles_list(game.scene, NULL, &out.particles, &out.count, &error));

    // A call with nowhere to put its result does nothing, and zeroes the rest of that result.
    REFUSED("the result is NULL", molang_stack_new(NULL, &error));
    REFUSED("the result is NULL", molang_herd_spawn(game.moths, NULL, &error));
    OK(molang_herd_entities(game.moths, &out.entities, &out.count, &error));
    EXPECT(out.count == 1);
    REFUSED("the count is NULL", molang_herd_entities(game.moths, &out.entities, NULL, &error));
    REFUSED("the result is NULL", molang_herd_entities(game.moths, NULL, &out.count, &error));
    EXPECT(!out.entities && out.count == 0);

    molang_builder *builder = new_builder();
    REFUSED("6 is no `molang_pack_limit`",
            molang_stack_limit(stack, (molang_pack_limit)6, 1, &error));
    REFUSED("14 is no `molang_play_limit`",
            molang_builder_play_limit(builder, (molang_play_limit)14, 1, &error));
    OK(molang_builder_hook(builder, MOLANG_HOOK_LOG, breeze, NULL, NULL, &error));
    REFUSED("takes no hook", molang_library_new(stack, builder, NULL, &out.library, &error));
    OK(molang_builder_free(builder));
    OK(molang_stack_free(stack));
}

static void what_is_not_there_is_refused(void) {
    const char *nowhere = "examples/no-pack";
    const molang_value one = molang_number(1);
    REFUSED("cannot read examples/no-pack", molang_library_open(&nowhere, 1, &out.library, &error));
    REFUSED("the file `a.png`", molang_library_read(game.library, "a.png", &out.bytes, &error));
    REFUSED("`test:bat`", molang_library_herd(game.library, "test:bat", &out.herd, &error));
    REFUSED("`test:moth`", molang_library_attachable(game.library, "test:moth", &out.herd, &error));
    REFUSED("`test:mist`",
            molang_particles_emit(game.scene, "test:mist", &ORIGIN, &out.id, &error));
    REFUSED("no bone 2", molang_herd_pose(game.moths, game.moth, 2, &out.pose, &error));
    REFUSED("has 3 rows", molang_herd_fill(game.moths, game.lift, out.pose.scale, 3, &error));
    REFUSED("temp.a", molang_herd_input(game.moths, "temp.a", &out.id, &error));
    REFUSED("temp.a", molang_particles_set_value(game.scene, game.emitter, "temp.a", one, &error));
    REFUSED("-1", molang_herd_step(game.moths, -1, &error));
    REFUSED("-1", molang_particles_step(game.scene, -1, NULL, &error));
    REFUSED("only an attachable",
            molang_herd_hold(game.moths, game.moth, game.lamps, game.lamp, &error));
    REFUSED("its own herd", molang_herd_hold(game.lamps, game.lamp, game.lamps, game.lamp, &error));

    // A reload that fails ends no loan.
    molang_library *empty;
    OK(molang_library_open(NULL, 0, &empty, &error));
    OK(molang_herd_look(game.moths, game.moth, &out.look, &error));
    REFUSED("no pack holds", molang_herd_reload(game.moths, empty, &error));
    EXPECT(same(out.look->geometry->id, "geometry.moth"));
    OK(molang_library_free(empty));
}

static void an_id_that_is_stale_foreign_or_forged_is_refused(void) {
    const molang_entity_id gone = spawn(game.moths);
    OK(molang_herd_remove(game.moths, gone, &error));
    const molang_entity_id heir = spawn(game.moths);
    const molang_entity_id entities[] = {gone, game.lamp, game.emitter, 0, UINT64_MAX};
    for (size_t i = 0; i < COUNT(entities); i++) {
        entity_calls_fail("not in this herd", game.moths, entities[i]);
    }
    OK(molang_herd_remove(game.moths, heir, &error));

    molang_input inputs[] = {0, 0, game.lift + 1, UINT64_MAX};
    OK(molang_herd_input(game.lamps, "q.lift", &inputs[0], &error));
    for (size_t i = 0; i < COUNT(inputs); i++) {
        REFUSED("another herd", molang_herd_set(game.moths, game.moth, inputs[i], 1, &error));
        REFUSED("another herd", molang_herd_fill(game.moths, inputs[i], out.pose.scale, 1, &error));
    }

    molang_particles *other = new_particles(game.library);
    const molang_emitter_id foreign = shed(other, ORIGIN, 0), unborn = game.emitter + (1ull << 32);
    const molang_emitter_id emitters[] = {foreign, unborn, game.emitter + 1, game.moth, 0};
    for (size_t i = 0; i < COUNT(emitters); i++) {
        emitter_calls_fail("no emitter of this scene", game.scene, emitters[i]);
    }
    OK(molang_particles_free(other));
}

static void a_damaged_save_is_refused_and_changes_nothing(void) {
    molang_bytes *saved;
    OK(molang_herd_step(game.moths, 0.1f, &error));
    OK(molang_herd_save(game.moths, game.moth, &saved, &error));
    OK(molang_herd_step(game.moths, 0.1f, &error));
    const size_t size = molang_bytes_size(saved);
    uint8_t *copy = (uint8_t *)calloc(size + 1, 1);
    memcpy(copy, molang_bytes_data(saved), size);
    for (size_t i = 0; i < size; i++) {
        REFUSED("saved", molang_herd_restore(game.moths, game.moth, copy, i, &error));
        copy[i] ^= 1;
        REFUSED("saved", molang_herd_restore(game.moths, game.moth, copy, size, &error));
        copy[i] ^= 1;
    }
    REFUSED("saved", molang_herd_restore(game.moths, game.moth, copy, size + 1, &error));
    REFUSED("not a `test:lamp`", molang_herd_restore(game.lamps, game.lamp, copy, size, &error));
    EXPECT(number_of(game.moths, game.moth, "v.steps") == 2);
    OK(molang_herd_restore(game.moths, game.moth, copy, size, &error));
    EXPECT(number_of(game.moths, game.moth, "v.steps") == 1);
    free(copy);
    OK(molang_bytes_free(saved));
}

static bool is_meddling;
static int meddlings;

static void meddle_with_herd(void) {
    herd_calls_fail("the `molang_herd` that is running", game.moths);
    meddlings++;
}

static void meddle_with_scene(void) {
    scene_calls_fail("the `molang_particles` that is running", game.scene);
    meddlings++;
}

static void wind(const molang_call *call, molang_result *result) {
    (void)result;
    if (is_meddling) {
        call->entity == game.moth ? meddle_with_herd() : meddle_with_scene();
    }
}

static void collide(void *user_data, molang_sweep *sweeps, size_t count) {
    (void)user_data, (void)sweeps, (void)count;
    meddle_with_scene();
}

static void is_in_blocks(void *user_data, const char *const *blocks, size_t block_count,
                         const float *positions, bool *answers, size_t count) {
    (void)user_data, (void)blocks, (void)block_count, (void)positions, (void)answers, (void)count;
    meddle_with_scene();
}

static void light(void *user_data, molang_instance *instances, size_t count) {
    (void)user_data, (void)instances, (void)count;
    meddle_with_scene();
}

static void locate(void *user_data, molang_entity_id entity, molang_placement *placement) {
    stay(user_data, entity, placement);
    meddle_with_herd();
    meddle_with_scene();
}

static void a_callback_cannot_use_what_is_running(void) {
    const molang_world world = {NULL, collide, is_in_blocks, light};
    is_meddling = true;
    OK(molang_particles_step(game.scene, 0.1f, &world, &error));
    EXPECT(meddlings == 2);
    OK(molang_particles_draw(game.scene, &CAMERA, &world, &out.layers, &out.count, &error));
    EXPECT(meddlings == 4 && out.count == 1 && out.layers->instance_count == 1);
    OK(molang_herd_set_value(game.moths, game.moth, "q.mood", molang_string("cross"), &error));
    OK(molang_herd_step(game.moths, 0.1f, &error));
    EXPECT(meddlings == 5);
    OK(molang_particles_follow(game.scene, game.moths, locate, NULL, &error));
    EXPECT(meddlings > 5);
}

int main(void) {
    game.library = windy_library(wind, NULL);
    game.moths = new_herd(game.library, "test:moth");
    game.lamps = new_herd(game.library, "test:lamp");
    game.moth = spawn(game.moths);
    game.lamp = spawn(game.lamps);
    OK(molang_herd_input(game.moths, "q.lift", &game.lift, &error));
    game.scene = new_particles(game.library);
    game.emitter = shed(game.scene, ORIGIN, 1);

    a_handle_that_is_null_or_of_another_type_is_refused();
    a_bad_pointer_text_or_enum_is_refused();
    what_is_not_there_is_refused();
    an_id_that_is_stale_foreign_or_forged_is_refused();
    a_damaged_save_is_refused_and_changes_nothing();
    a_callback_cannot_use_what_is_running();

    OK(molang_library_free(game.library));
    OK(molang_herd_free(game.moths));
    OK(molang_herd_free(game.lamps));
    OK(molang_particles_free(game.scene));
    return EXIT_SUCCESS;
}
