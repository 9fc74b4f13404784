// Tests a scene: entities with items and skins, effects far out, and what it refuses.
#include "expect.h"

#include <math.h>

#define FAR 1000000.0

static const molang_view VIEW = {{FAR, 65, 6}, {0, 0, -1}, {0, 1, 0}, 70, 1.5f, 100, true};

static bool near(double a, double b) { return fabs(a - b) < 1e-3; }

static float number(molang_scene *scene, molang_entity_id entity, const char *name) {
    const molang_tree *tree;
    OK(molang_scene_get_tree(scene, entity, name, &tree, &error));
    return tree->value.number;
}

static molang_entity_id spawn_at(molang_scene *scene, const char *id, double x, double z) {
    const molang_motion motion = {{x, 64, z}, 180, 210, 10, 0, false};
    molang_entity_id entity;
    OK(molang_scene_spawn(scene, id, &entity, &error));
    OK(molang_scene_move_to(scene, entity, &motion, &error));
    return entity;
}

static size_t step(molang_scene *scene, float seconds, const molang_mesh_instance **meshes) {
    size_t count;
    OK(molang_scene_step(scene, seconds, &VIEW, NULL, &error));
    OK(molang_scene_meshes(scene, meshes, &count, &error));
    return count;
}

static void a_player_walks_with_its_items(molang_scene *scene) {
    const molang_entity_id knight = spawn_at(scene, "example:knight", FAR, 0);
    const molang_motion ahead = {{FAR, 64, -2.5}, 180, 210, 10, 1, false};
    const molang_mesh_instance *meshes;
    OK(molang_scene_equip(scene, knight, "head", "example:helmet", &error));
    OK(molang_scene_equip(scene, knight, "main_hand", "example:sword", &error));
    OK(molang_scene_move_to(scene, knight, &ahead, &error));
    OK(molang_scene_set_scale(scene, knight, 2, &error));
    OK(molang_scene_swing(scene, knight, &error));
    OK(molang_scene_hurt(scene, knight, &error));
    EXPECT(step(scene, 0.1f, &meshes) == 3 && meshes[0].entity == knight);
    EXPECT(near(number(scene, knight, "q.modified_move_speed"), 0.2));
    EXPECT(near(number(scene, knight, "v.attack_time"), 1.0 / 3));
    EXPECT(number(scene, knight, "q.target_y_rotation") == 30);
    // The body is at rest, so its matrix is the entity's own. The helmet hides the hair.
    const molang_draw *draw = &meshes[0].draw;
    EXPECT(draw->matrices[0].rows[0][0] == -0.125f && near(draw->matrices[0].rows[2][3], -6.25));
    EXPECT(meshes[0].transform.rows[1][3] == -1 && draw->overlay[3] > 0);
    EXPECT(same(draw->geometry->bones[2].name, "hair") && !draw->parts[2].is_visible);
    EXPECT(meshes[1].materials[0].blending == MOLANG_BLENDING_CUT_OUT);

    const molang_attachable *items;
    size_t count;
    OK(molang_scene_attachables(scene, knight, &items, &count, &error));
    EXPECT(count == 2 && same(items[0].id, "example:sword") && same(items[1].slot, "head"));
    EXPECT(items[0].entity == meshes[1].entity);
    EXPECT(number(scene, items[0].entity, "q.is_attached") == 1);
    OK(molang_scene_equip(scene, knight, "head", NULL, &error));
    OK(molang_scene_set_value(scene, knight, "q.target_y_rotation", molang_number(5), &error));
    EXPECT(step(scene, 0.5f, &meshes) == 2 && meshes[0].draw.parts[2].is_visible);
    EXPECT(number(scene, knight, "q.target_y_rotation") == 5 && meshes[0].draw.overlay[3] == 0);
    OK(molang_scene_set_dead(scene, knight, true, &error));
    EXPECT(step(scene, 1, &meshes) == 2 && near(meshes[0].transform.rows[1][1], 0));
    OK(molang_scene_remove(scene, knight, &error));
    EXPECT(step(scene, 0, &meshes) == 0);
}

static void skins_and_bare_models_play_clips(molang_library *library, molang_scene *scene) {
    const molang_animation wave = {"animation.knight.wave", "0", NULL, NULL, 0};
    const molang_motion here = {{FAR, 64, 0}, 180, 180, 0, 0, true};
    const molang_entity_id knight = spawn_at(scene, "example:knight", FAR, 0);
    const molang_mesh_instance *meshes;
    molang_entity_id model;
    molang_skin *skin;
    OK(molang_library_skin(library, "geometry.knight", "skins/own", &skin, &error));
    OK(molang_scene_set_skin(scene, knight, skin, &error));
    OK(molang_scene_spawn_model(scene, skin, &model, &error));
    OK(molang_skin_free(skin));
    OK(molang_scene_move_to(scene, model, &here, &error));
    OK(molang_scene_play(scene, model, &wave, &error));
    EXPECT(step(scene, 0.3f, &meshes) == 2 && meshes[1].entity == model);
    EXPECT(same(meshes[0].draw.textures[0], "skins/own"));
    // Only the model's left arm points up.
    EXPECT(meshes[0].draw.matrices[5].rows[1][1] > 0 && meshes[1].draw.matrices[5].rows[1][1] < 0);
    OK(molang_scene_ride(scene, knight, model, &error));
    OK(molang_scene_ride(scene, knight, 0, &error));
    OK(molang_scene_remove(scene, model, &error));
    OK(molang_scene_remove(scene, knight, &error));
}

static void out_of_view_a_mob_is_heard_but_not_drawn(molang_scene *scene) {
    const molang_entity_id drake = spawn_at(scene, "example:drake", FAR, 0);
    const molang_entity_id knight = spawn_at(scene, "example:knight", FAR, 20);
    const molang_mesh_instance *meshes;
    const molang_input_name *inputs;
    const molang_scene_event *events;
    molang_matrix mouth;
    size_t count;
    bool is_found;
    OK(molang_scene_inputs(scene, drake, &inputs, &count, &error));
    EXPECT(count == 3 && same(inputs[2].text, "query.is_roaring"));
    step(scene, 0.1f, &meshes);
    OK(molang_scene_locator(scene, drake, "mouth", &mouth, &is_found, &error));
    EXPECT(is_found && mouth.rows[2][3] < -7 && mouth.rows[2][3] > -7.5);
    OK(molang_scene_set_value(scene, drake, "q.is_roaring", molang_number(1), &error));
    EXPECT(step(scene, 0.1f, &meshes) == 1 && meshes[0].entity == drake);
    OK(molang_scene_events(scene, &events, &count, &error));
    EXPECT(count == 1 && events[0].kind == MOLANG_ENTITY_EVENT_SOUND && events[0].entity == drake);
    EXPECT(same(events[0].name, "mob.drake.roar") && events[0].position[0] == FAR);
    OK(molang_scene_remove(scene, drake, &error));
    OK(molang_scene_remove(scene, knight, &error));
}

static double asked_x;

static void collide(void *user_data, molang_sweep *sweeps, size_t count) {
    molang_scene *scene = (molang_scene *)user_data;
    double origin[3];
    OK(molang_scene_origin(scene, origin, &error));
    asked_x = origin[0] + sweeps[count - 1].from[0];
    REFUSED("is running", molang_scene_step(scene, 0, &VIEW, NULL, &error));
}

static void effects_play_far_out(molang_library *library) {
    const double place[3] = {FAR + 20, 64, 0};
    molang_scene *scene;
    molang_emitter_id sparks, dust;
    const molang_layer *layers;
    size_t count;
    OK(molang_library_scene(library, &scene, &error));
    const molang_world world = {scene, collide, NULL, NULL};
    OK(molang_scene_start(scene, "example:sparks", place, &sparks, &error));
    OK(molang_scene_set_emitter_value(scene, sparks, "v.unused", molang_number(1), &error));
    for (int frame = 0; frame < 6; frame++) OK(molang_scene_step(scene, 0.02f, &VIEW, &world, &error));
    OK(molang_scene_layers(scene, &layers, &count, &error));
    EXPECT(count == 1 && layers[0].instance_count > 0 && fabs(asked_x - place[0]) < 2);
    EXPECT(fabs(layers[0].instances[0].position[0] - 20) < 2);
    OK(molang_scene_stop(scene, sparks, &error));
    OK(molang_scene_emit(scene, "example:dust", place, &dust, &error));
    for (int frame = 0; frame < 40; frame++) OK(molang_scene_step(scene, 0.25f, &VIEW, NULL, &error));
    OK(molang_scene_layers(scene, &layers, &count, &error));
    EXPECT(count == 2 && layers[0].instance_count + layers[1].instance_count == 0);
    OK(molang_scene_stop(scene, dust, &error));

    const double further[] = {place[0] + 10, place[1], place[2]};
    bool is_alive;
    OK(molang_scene_start(scene, "example:sparks", place, &sparks, &error));
    OK(molang_scene_move_emitter(scene, sparks, further, &error));
    OK(molang_scene_ask(scene, sparks, 1, &error));
    for (int frame = 0; frame < 6; frame++) OK(molang_scene_step(scene, 0.02f, &VIEW, NULL, &error));
    OK(molang_scene_layers(scene, &layers, &count, &error));
    EXPECT(layers[0].instance_count > 0 && fabs(layers[0].instances[0].position[0] - 30) < 2);
    OK(molang_scene_is_emitter_alive(scene, sparks, &is_alive, &error));
    EXPECT(is_alive);
    OK(molang_scene_remove_emitter(scene, sparks, &error));
    OK(molang_scene_is_emitter_alive(scene, sparks, &is_alive, &error));
    EXPECT(!is_alive);
    OK(molang_scene_free(scene));
}

static void misuse_is_refused(molang_library *library, molang_scene *scene) {
    const molang_entity_id knight = spawn_at(scene, "example:knight", 0, 0);
    const molang_attachable *items;
    molang_entity_id none;
    molang_matrix matrix;
    size_t count;
    REFUSED("did you mean", molang_scene_spawn(scene, "example:knigt", &none, &error));
    REFUSED("no pack holds", molang_scene_prepare(scene, "a:b", &error));
    REFUSED("no slot", molang_scene_equip(scene, knight, "tail", "example:sword", &error));
    REFUSED("is NULL", molang_scene_move_to(scene, knight, NULL, &error));
    REFUSED("is NULL", molang_scene_step(scene, 0, NULL, NULL, &error));
    REFUSED("is NULL", molang_scene_emit(scene, "example:dust", NULL, &none, &error));
    REFUSED("from 0 up", molang_scene_step(scene, -1, &VIEW, NULL, &error));
    REFUSED("not of this scene", molang_scene_stop(scene, knight, &error));
    REFUSED("another type", molang_scene_swing((molang_scene *)library, knight, &error));
    OK(molang_scene_remove(scene, knight, &error));
    REFUSED("not in this scene", molang_scene_seed(scene, knight, 1, &error));
    REFUSED("not in this scene", molang_scene_set_size(scene, knight, 1, 1, &error));
    REFUSED("not in this scene", molang_scene_attachables(scene, knight, &items, &count, &error));
    REFUSED("not in this scene", molang_scene_locator(scene, knight, "a", &matrix, NULL, &error));
}

int main(void) {
    const char *packs[] = {"examples/pack", "examples/client/pack"};
    molang_library *library;
    molang_scene *scene;
    molang_material glow;
    const molang_problem *problems;
    size_t count;
    OK(molang_library_open(packs, 2, &library, &error));
    OK(molang_library_material(library, "charged_creeper", &glow, &error));
    EXPECT(glow.blending == MOLANG_BLENDING_ADD && glow.is_two_sided && !glow.takes_overlay);
    OK(molang_library_scene(library, &scene, &error));
    a_player_walks_with_its_items(scene);
    skins_and_bare_models_play_clips(library, scene);
    out_of_view_a_mob_is_heard_but_not_drawn(scene);
    effects_play_far_out(library);
    misuse_is_refused(library, scene);
    OK(molang_library_free(library));
    OK(molang_scene_take_problems(scene, &problems, &count, &error));
    EXPECT(count == 0);
    OK(molang_scene_free(scene));
    return EXIT_SUCCESS;
}
