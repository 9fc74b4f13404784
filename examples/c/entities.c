// Tests playing entities.
#include "moth.h"

static uint64_t last_caller;

static void inputs_are_listed_and_set_by_entity_by_column_and_by_name(molang_herd *moths) {
    const molang_input_name *inputs;
    size_t count;
    OK(molang_herd_inputs(moths, &inputs, &count, &error));
    EXPECT(count == 3 && same(inputs[0].text, "query.lift") && inputs[0].argument_count == 0);
    EXPECT(same(inputs[2].name, "query.size") && inputs[2].argument_count == 2);
    EXPECT(inputs[2].arguments[0].number == 1 && same(inputs[2].arguments[1].text, "wide"));

    molang_input lift, size;
    OK(molang_herd_input(moths, "q.lift", &lift, &error));
    OK(molang_herd_input(moths, inputs[2].text, &size, &error));
    const molang_entity_id first = spawn(moths), second = spawn(moths), third = spawn(moths);
    const molang_entity_id *entities;
    OK(molang_herd_remove(moths, first, &error));
    OK(molang_herd_entities(moths, &entities, &count, &error));
    EXPECT(count == 2 && entities[0] == third && entities[1] == second);

    const float lifts[] = {3, 4};
    OK(molang_herd_fill(moths, lift, lifts, 2, &error));
    OK(molang_herd_set(moths, second, size, 7, &error));
    OK(molang_herd_set_value(moths, second, "v.home.name", molang_string("attic"), &error));
    OK(molang_herd_step(moths, 0.1f, &error));
    EXPECT(number_of(moths, third, "q.lift") == 3 && number_of(moths, second, "q.lift") == 4);
    EXPECT(number_of(moths, second, "q.size(1, 'wide')") == 7 && last_caller == second);

    const molang_tree *variables;
    OK(molang_herd_variables(moths, second, &variables, &count, &error));
    EXPECT(count == 4 && same(variables[0].name, "variable.home") && variables[0].child_count == 1);
    EXPECT(same(variables[0].children[0].name, "name") &&
           same(variables[0].children->value.text, "attic"));
    EXPECT(number_of(moths, second, variables[2].name) == 1 &&
           variables[3].children->value.number == 2);

    const molang_tree *kept;
    OK(molang_herd_set_value(moths, third, "v.friend", molang_entity(second), &error));
    OK(molang_herd_step(moths, 0.1f, &error));
    OK(molang_herd_get_tree(moths, third, "v.friend", &kept, &error));
    EXPECT(kept->value.kind == MOLANG_KIND_ENTITY && kept->value.entity == second);

    bool is_vectorised;
    OK(molang_herd_is_vectorised(moths, &is_vectorised, &error));
    EXPECT(is_vectorised);
}

static void a_look_has_all_that_is_drawn(molang_herd *moths) {
    const molang_entity_id low = spawn(moths), high = spawn(moths);
    OK(molang_herd_set_value(moths, low, "q.lift", molang_number(5), &error));
    OK(molang_herd_set_value(moths, high, "q.lift", molang_number(20), &error));
    OK(molang_herd_set_value(moths, low, "q.size(1, 'wide')", molang_number(2), &error));
    OK(molang_herd_step(moths, 0.1f, &error));

    const molang_look *look;
    OK(molang_herd_look(moths, low, &look, &error));
    EXPECT(look->draw_count == 1 && look->scale[0] == 3 && look->scale[2] == 3);
    const molang_draw draw = look->draws[0];
    EXPECT(same(draw.controller, "controller.render.moth") && draw.geometry == look->geometry);
    EXPECT(draw.texture_count == 2 && same(draw.textures[1], "textures/eyes"));
    EXPECT(same(draw.parts[1].material, "dusty") && draw.parts[1].is_visible);
    EXPECT(draw.color[0] == 0.125f && draw.overlay[0] == 0.25f && draw.hurt_overlay[0] == 0.375f);
    EXPECT(draw.fire_overlay[0] == 0.5f && draw.uv_offset[0] == 0.625f &&
           draw.uv_scale[0] == 0.75f);
    EXPECT(draw.light == 0.875f && draw.ignores_lighting);

    // Geometry, texts and matrices outlast the next look.
    OK(molang_herd_look(moths, high, &look, &error));
    EXPECT(look->geometry == draw.geometry && look->draws->controller == draw.controller);
    EXPECT(look->draws->parts[0].is_visible && !look->draws->parts[1].is_visible);
    EXPECT(draw.matrices[0].rows[1][3] == 5 && look->draws->matrices[0].rows[1][3] == 20);
    const molang_matrix *matrices;
    size_t count;
    OK(molang_herd_matrices(moths, low, &matrices, &count, &error));
    EXPECT(count == 2 && matrices == draw.matrices);

    const molang_geometry *geometry = draw.geometry;
    EXPECT(same(geometry->id, "geometry.moth") && geometry->bone_count == 2);
    const molang_bone wing = geometry->bones[1];
    EXPECT(geometry->bones[0].parent == -1 && wing.parent == 0 && same(wing.name, "Wing"));
    EXPECT(wing.pivot[2] == 3 && wing.rotation[2] == 90 && geometry->face_count == 6);
    const molang_face east = geometry->faces[0];
    EXPECT(east.bone == 1 && east.corners[0][1] == 4 && east.uv[1] == 0.25f && east.uv[3] == 0.5f);

    molang_pose pose;
    OK(molang_herd_pose(moths, low, 1, &pose, &error));
    EXPECT(pose.position[1] == 0 && pose.rotation[0] == 30 && pose.scale[2] == 2);
    molang_matrix tail;
    bool is_found;
    OK(molang_herd_locator(moths, low, "Tail", &tail, &is_found, &error));
    EXPECT(is_found && tail.rows[1][3] == 5 && tail.rows[2][3] == 16);
    OK(molang_herd_locator(moths, low, "nose", &tail, &is_found, &error));
    EXPECT(!is_found && tail.rows[2][2] == 1 && tail.rows[2][3] == 0);
}

static void a_new_state_sets_off_events(molang_herd *moths) {
    const molang_entity_id moth = spawn(moths);
    const molang_entity_event *events, *by_kind[4] = {NULL};
    const molang_state *states;
    size_t count;
    OK(molang_herd_set_value(moths, moth, "q.mood", molang_string("cross"), &error));
    OK(molang_herd_step(moths, 0.1f, &error));
    OK(molang_herd_states(moths, moth, &states, &count, &error));
    EXPECT(count == 1 && same(states->controller, "mood") && same(states->name, "cross"));
    OK(molang_herd_events(moths, &events, &count, &error));
    EXPECT(count == 3);
    for (size_t i = 0; i < count; i++) {
        EXPECT(events[i].entity == moth);
        by_kind[events[i].kind] = &events[i];
    }
    EXPECT(same(by_kind[MOLANG_ENTITY_EVENT_COMMAND]->name, "/say hum"));
    const molang_entity_event sound = *by_kind[MOLANG_ENTITY_EVENT_SOUND];
    EXPECT(same(sound.name, "moth.hum") && !sound.locator && !sound.script);
    const molang_entity_event start = *by_kind[MOLANG_ENTITY_EVENT_PARTICLE];
    EXPECT(same(start.locator, "tail") && same(start.script, "v.size = 3;") && start.is_bound);

    OK(molang_herd_set_value(moths, moth, "q.mood", molang_string("calm"), &error));
    OK(molang_herd_step(moths, 0.1f, &error));
    OK(molang_herd_events(moths, &events, &count, &error));
    EXPECT(count == 1 && events->kind == MOLANG_ENTITY_EVENT_STOP_PARTICLE);
    EXPECT(events->source == start.source && same(start.name, "test:scales"));
}

static void a_seed_chooses_the_random_numbers(molang_herd *moths) {
    const molang_entity_id first = spawn(moths), twin = spawn(moths), other = spawn(moths);
    OK(molang_herd_seed(moths, first, 42, &error));
    OK(molang_herd_seed(moths, twin, 42, &error));
    OK(molang_herd_step(moths, 0.1f, &error));
    const float luck = number_of(moths, first, "v.luck");
    EXPECT(luck == number_of(moths, twin, "v.luck") && luck != number_of(moths, other, "v.luck"));
}

static void a_saved_entity_plays_on_in_another(molang_herd *moths) {
    const molang_entity_id moth = spawn(moths);
    molang_bytes *saved;
    OK(molang_herd_step(moths, 0.1f, &error));
    OK(molang_herd_save(moths, moth, &saved, &error));
    const molang_entity_id twin = spawn(moths);
    OK(molang_herd_restore(moths, twin, molang_bytes_data(saved), molang_bytes_size(saved),
                           &error));
    OK(molang_bytes_free(saved));
    OK(molang_herd_step(moths, 0.1f, &error));
    EXPECT(number_of(moths, twin, "v.steps") == 2);
    EXPECT(number_of(moths, twin, "v.luck") == number_of(moths, moth, "v.luck"));
}

static void a_reload_keeps_entities_and_inputs_and_shows_the_new_pack(molang_herd *moths) {
    const molang_file model =
        JSON("models/new.json", {"geometry.moth" : {"bones" : [ {"name" : "body"} ]}});
    const molang_entity_id moth = spawn(moths);
    const molang_look *look;
    molang_input lift;
    OK(molang_herd_input(moths, "q.lift", &lift, &error));
    OK(molang_herd_step(moths, 0.1f, &error));
    OK(molang_herd_look(moths, moth, &look, &error));

    molang_stack *stack = moth_stack();
    OK(molang_stack_add_files(stack, &model, 1, &error));
    molang_library *library = new_library(stack, NULL);
    OK(molang_herd_reload(moths, library, &error));
    OK(molang_library_free(library));
    OK(molang_herd_set(moths, moth, lift, 6, &error));
    OK(molang_herd_step(moths, 0.1f, &error));
    OK(molang_herd_look(moths, moth, &look, &error));
    EXPECT(look->geometry->bone_count == 1 && look->draws->matrices->rows[1][3] == 6);
    EXPECT(number_of(moths, moth, "v.steps") == 2);
}

static void an_item_follows_its_holder(const molang_library *library) {
    molang_herd *moths = new_herd(library, "test:moth"), *lamps;
    OK(molang_library_attachable(library, "test:lamp", &lamps, &error));
    const molang_entity_id moth = spawn(moths), lamp = spawn(lamps);
    OK(molang_herd_set_value(moths, moth, "q.lift", molang_number(4), &error));
    OK(molang_herd_step(moths, 0.1f, &error));
    OK(molang_herd_hold(lamps, lamp, moths, moth, &error));
    OK(molang_herd_free(moths));
    OK(molang_herd_step(lamps, 0.1f, &error));
    const molang_matrix *matrices;
    size_t count;
    OK(molang_herd_matrices(lamps, lamp, &matrices, &count, &error));
    EXPECT(count == 1 && matrices->rows[1][3] == 4 && number_of(lamps, lamp, "v.glow") == 8);
    OK(molang_herd_free(lamps));
}

static void note_release(void *user_data) { *(uint64_t *)user_data = 1; }

static void a_builders_bindings_last_as_long_as_a_herd(void) {
    uint64_t caller = 0;
    molang_builder *builder = new_builder();
    OK(molang_builder_pure_function(builder, "q.wind", breeze, &caller, note_release, &error));
    OK(molang_builder_constant(builder, "q.lift", molang_number(9), &error));
    molang_library *library = new_library(moth_stack(), builder);
    molang_herd *moths = new_herd(library, "test:moth");
    OK(molang_library_free(library));
    EXPECT(caller == 0);
    const molang_entity_id moth = spawn(moths);
    molang_pose pose;
    OK(molang_herd_step(moths, 0.1f, &error));
    OK(molang_herd_pose(moths, moth, 0, &pose, &error));
    EXPECT(pose.position[1] == 9 && caller == moth);
    OK(molang_herd_free(moths));
    EXPECT(caller == 1);
}

static void the_server_plays_a_clip_on_one_entity(molang_herd *moths) {
    const molang_entity_id busy = spawn(moths), idle = spawn(moths);
    molang_animation flap;
    memset(&flap, 0, sizeof flap);
    flap.name = "flap", flap.stop_when = "q.is_tired", flap.controller = "emote", flap.blend_out = 1;
    OK(molang_herd_prepare(moths, &flap, &error));
    OK(molang_herd_play(moths, busy, &flap, &error));
    OK(molang_herd_step(moths, 0.25f, &error));

    molang_pose pose;
    const molang_state *states;
    size_t count;
    OK(molang_herd_states(moths, busy, &states, &count, &error));
    EXPECT(count == 2 && same(states[1].controller, "emote") && same(states[1].name, "animation.flap"));
    OK(molang_herd_set_value(moths, busy, "q.is_tired", molang_number(1), &error));
    OK(molang_herd_step(moths, 0.25f, &error));
    OK(molang_herd_pose(moths, busy, 1, &pose, &error));
    EXPECT(pose.rotation[0] == 30 + 22.5f);
    OK(molang_herd_pose(moths, idle, 1, &pose, &error));
    EXPECT(pose.rotation[0] == 30);
    flap.name = "flop";
    REFUSED("no pack holds the animation `flop`", molang_herd_play(moths, busy, &flap, &error));
}

static void a_skin_is_worn_or_plays_as_a_bare_model(molang_library *library) {
    const char file[] = "{\"geometry.newt\": {\"visible_bounds_width\": 2, \"bones\": [{\"name\": \"wing\","
                        " \"cubes\": [{\"size\": [1, 1, 1], \"uv\": [0, 0]}]}]}}";
    molang_skin *skin;
    const molang_geometry *newt;
    const molang_problem *problems;
    size_t count;
    REFUSED("line 1", molang_library_read_skin(library, file, 20, NULL, "newt", &skin, &error));
    OK(molang_library_read_skin(library, file, sizeof file - 1, NULL, "newt", &skin, &error));
    OK(molang_skin_problems(skin, &problems, &count, &error));
    OK(molang_skin_geometry(skin, &newt, &error));
    EXPECT(count == 0 && newt->vertex_count == 24 && newt->index_count == 36);
    EXPECT(newt->vertices[newt->indices[35]].bone == 0 && newt->visible_bounds->width == 2);

    molang_herd *moths = new_herd(library, "test:moth"), *statues;
    const molang_entity_id moth = spawn(moths);
    const molang_look *look;
    OK(molang_herd_set_skin(moths, moth, skin, &error));
    OK(molang_skin_free(skin));
    OK(molang_herd_step(moths, 0.1f, &error));
    OK(molang_herd_look(moths, moth, &look, &error));
    EXPECT(look->geometry == newt && same(newt->id, "geometry.newt"));
    EXPECT(same(look->draws[0].textures[0], "newt") && same(look->draws[0].textures[1], "textures/eyes"));
    OK(molang_herd_set_skin(moths, moth, NULL, &error));
    OK(molang_herd_look(moths, moth, &look, &error));
    EXPECT(same(look->geometry->id, "geometry.moth") && !look->geometry->visible_bounds);
    OK(molang_herd_free(moths));

    OK(molang_library_skin(library, "geometry.lamp", "stone", &skin, &error));
    OK(molang_library_model(library, skin, &statues, &error));
    OK(molang_skin_free(skin));
    const molang_entity_id statue = spawn(statues);
    OK(molang_herd_step(statues, 0.1f, &error));
    OK(molang_herd_look(statues, statue, &look, &error));
    EXPECT(look->draw_count == 1 && same(look->draws[0].textures[0], "stone"));
    OK(molang_herd_free(statues));
}

int main(void) {
    void (*const tests[])(molang_herd *) = {
        inputs_are_listed_and_set_by_entity_by_column_and_by_name,
        a_look_has_all_that_is_drawn,
        a_new_state_sets_off_events,
        a_seed_chooses_the_random_numbers,
        the_server_plays_a_clip_on_one_entity,
        a_saved_entity_plays_on_in_another,
        a_reload_keeps_entities_and_inputs_and_shows_the_new_pack,
    };
    molang_library *library = windy_library(breeze, &last_caller);
    for (size_t i = 0; i < COUNT(tests); i++) {
        molang_herd *moths = new_herd(library, "test:moth");
        tests[i](moths);
        OK(molang_herd_free(moths));
    }
    an_item_follows_its_holder(library);
    a_skin_is_worn_or_plays_as_a_bare_model(library);
    OK(molang_library_free(library));
    a_builders_bindings_last_as_long_as_a_herd();
    return EXIT_SUCCESS;
}
