// Plays the example pack's drake for a second, and prints what an engine would draw and sound.
//   play examples/pack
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

static void locate(void *user_data, molang_entity_id entity, molang_placement *placement) {
    (void)entity;
    placement->position[1] = *(const float *)user_data;
}

static void print_events(molang_herd *herd) {
    const molang_entity_event *events;
    size_t count;
    check(molang_herd_events(herd, &events, &count, &error));
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind == MOLANG_ENTITY_EVENT_SOUND) {
            printf("sound %s\n", events[i].name);
        }
    }
}

// An engine would decode each texture once, and keep it by its name.
static void print_texture(const molang_library *library, const char *name) {
    const char *path;
    check(molang_library_texture(library, name, &path, &error));
    if (path) {
        molang_bytes *file;
        check(molang_library_read(library, path, &file, &error));
        printf("  with %s, of %zu bytes\n", path, molang_bytes_size(file));
        molang_bytes_free(file);
    }
}

static void print_entity(const molang_library *library, molang_herd *herd,
                         molang_entity_id entity) {
    const molang_look *look;
    check(molang_herd_look(herd, entity, &look, &error));
    for (size_t i = 0; i < look->draw_count; i++) {
        const molang_draw *draw = &look->draws[i];
        printf("%s: %zu faces, moved by %zu matrices\n", draw->geometry->id,
               draw->geometry->face_count, draw->geometry->bone_count);
        if (draw->texture_count > 0) {
            print_texture(library, draw->textures[0]);
        }
    }
}

static void print_particles(const molang_library *library, molang_particles *effects) {
    const molang_camera camera = {{0, 66, -5}, {0, 0, 1}, {0, 1, 0}, true};
    const molang_layer *layers;
    size_t count;
    check(molang_particles_draw(effects, &camera, NULL, &layers, &count, &error));
    for (size_t i = 0; i < count; i++) {
        printf("%s: %zu quads\n", layers[i].material, layers[i].instance_count);
        print_texture(library, layers[i].texture);
    }
}

int main(int argc, char **argv) {
    const char *pack = argc > 1 ? argv[1] : "examples/pack";
    molang_library *library;
    molang_herd *drakes;
    molang_particles *effects;
    molang_entity_id ember;
    molang_input is_roaring;
    check(molang_library_open(&pack, 1, &library, &error));
    check(molang_library_herd(library, "example:drake", &drakes, &error));
    check(molang_library_particles(library, &effects, &error));
    check(molang_herd_input(drakes, "query.is_roaring", &is_roaring, &error));
    check(molang_herd_spawn(drakes, &ember, &error));

    float ground = 64;
    const molang_world world = molang_floor(&ground);
    for (int frame = 0; frame < 60; frame++) {
        check(molang_herd_set(drakes, ember, is_roaring, frame == 30, &error));
        check(molang_herd_step(drakes, 1.0f / 60, &error));
        check(molang_particles_follow(effects, drakes, locate, &ground, &error));
        check(molang_particles_step(effects, 1.0f / 60, &world, &error));
        print_events(drakes);
    }
    print_entity(library, drakes, ember);
    print_particles(library, effects);

    molang_particles_free(effects);
    molang_herd_free(drakes);
    molang_library_free(library);
    return EXIT_SUCCESS;
}
