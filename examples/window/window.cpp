// The example pack's drakes walk round its fountain, in a window of SDL's with OpenGL.
//   window PACK [--save FRAME.png]
// OpenGL's fixed pipeline keeps this short. With shaders, upload each geometry's vertices once, and in
// each frame only the matrices and the instances.
#include <SDL.h>
#include <SDL_image.h>
#include <SDL_opengl.h>
#include <molang.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

constexpr int WIDTH = 960, HEIGHT = 540, DRAKES = 7, FLIER = 4;
constexpr float PI = 3.14159265f, GROUND = 0, RADIUS = 3.2f, BLOCKS_A_SECOND = 1.6f;
// The camera looks towards -z, and down by PITCH.
constexpr float PITCH = 22 * PI / 180, FIELD_OF_VIEW = 39.6f, ASPECT = float(WIDTH) / HEIGHT;
static const molang_view VIEW = {{0, 3.6, 7.6}, {0, -std::tan(PITCH), -1}, {0, 1, 0}, FIELD_OF_VIEW, ASPECT, 50, true};
// A quad's corners, clockwise from the top left, as places in a `uv`.
constexpr int U[4] = {0, 2, 2, 0}, V[4] = {1, 1, 3, 3};

static molang_error *error;

[[noreturn]] static void fail(const char *message) {
    std::fprintf(stderr, "%s\n", message);
    std::exit(EXIT_FAILURE);
}

static void check(molang_status status) {
    if (status != MOLANG_OK) fail(molang_error_message(error));
}

// Sets OpenGL up for a material, and gives whether that belongs to the pass of solids or of the rest.
static bool use(const molang_material &material, bool is_solid_pass) {
    const bool adds = material.blending == MOLANG_BLENDING_ADD;
    const bool is_solid = !adds && material.blending != MOLANG_BLENDING_BLEND;
    glBlendFunc(is_solid ? GL_ONE : GL_SRC_ALPHA, is_solid ? GL_ZERO : adds ? GL_ONE : GL_ONE_MINUS_SRC_ALPHA);
    glAlphaFunc(material.is_cut_out ? GL_GREATER : GL_ALWAYS, 0);
    glDepthMask(material.writes_depth);
    material.is_two_sided ? glDisable(GL_CULL_FACE) : glEnable(GL_CULL_FACE);
    return is_solid == is_solid_pass;
}

static void draw_ground() {
    use({MOLANG_BLENDING_OPAQUE, false, true, true, false, false, false, false}, true);
    glDisable(GL_TEXTURE_2D);
    glClearColor(0.07f, 0.09f, 0.16f, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    const double *eye = VIEW.position;
    glBegin(GL_QUADS);
    for (int x = -5; x < 5; x++) {
        for (int z = -5; z < 5; z++) {
            glColor3f(0.16f, (x + z) % 2 ? 0.2f : 0.23f, 0.2f);
            for (int i = 0; i < 4; i++) glVertex3d(x + U[i] / 2 - eye[0], GROUND - eye[1], z + V[i] / 2 - eye[2]);
        }
    }
    glEnd();
    glEnable(GL_TEXTURE_2D);
}

struct Game {
    molang_library *library;
    molang_scene *scene;
    molang_entity_id drakes[DRAKES];
    std::map<std::string, GLuint> textures;
    float turn = 0;

    explicit Game(const char *pack) {
        const double origin[3] = {};
        molang_emitter_id fountain;
        check(molang_library_open(&pack, 1, &library, &error));
        check(molang_library_scene(library, &scene, &error));
        check(molang_scene_start(scene, "example:sparks", origin, &fountain, &error));
        for (int i = 0; i < DRAKES; i++) {
            check(molang_scene_spawn(scene, "example:drake", &drakes[i], &error));
            check(molang_scene_set_value(scene, drakes[i], "q.is_baby", molang_number(i % 3 == 2), &error));
            check(molang_scene_set_value(scene, drakes[i], "q.is_on_ground", molang_number(i != FLIER), &error));
        }
    }

    ~Game() {
        molang_scene_free(scene);
        molang_library_free(library);
    }

    // What a server would say: where each is on its way round, and that it roars once in a round.
    void step(float seconds) {
        turn += seconds * BLOCKS_A_SECOND / RADIUS;
        for (int i = 0; i < DRAKES; i++) {
            const float angle = std::fmod(turn + 2 * PI * i / DRAKES, 2 * PI), yaw = angle * 180 / PI;
            const float x = RADIUS * std::cos(angle), y = i == FLIER ? 1.3f : GROUND, z = RADIUS * std::sin(angle);
            const molang_motion motion = {{x, y, z}, yaw, yaw, 0, 0, false};
            check(molang_scene_move_to(scene, drakes[i], &motion, &error));
            check(molang_scene_set_value(scene, drakes[i], "q.is_roaring", molang_number(angle < 0.2f && i != FLIER), &error));
        }
        const molang_world world = molang_floor(&GROUND);
        check(molang_scene_step(scene, seconds, &VIEW, &world, &error));
    }

    void bind_texture(const char *name) {
        GLuint &texture = textures[name];
        if (texture) return glBindTexture(GL_TEXTURE_2D, texture);
        const char *path;
        molang_bytes *file;
        check(molang_library_texture(library, name, &path, &error));
        if (!path) fail((std::string("the pack has no texture ") + name).c_str());
        check(molang_library_read(library, path, &file, &error));
        SDL_RWops *stream = SDL_RWFromConstMem(molang_bytes_data(file), molang_bytes_size(file));
        SDL_Surface *image = IMG_Load_RW(stream, true);
        SDL_Surface *rgba = image ? SDL_ConvertSurfaceFormat(image, SDL_PIXELFORMAT_RGBA32, 0) : nullptr;
        if (!rgba) fail(SDL_GetError());
        glGenTextures(1, &texture);
        glBindTexture(GL_TEXTURE_2D, texture);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, rgba->w, rgba->h, 0, GL_RGBA, GL_UNSIGNED_BYTE, rgba->pixels);
        SDL_FreeSurface(rgba);
        SDL_FreeSurface(image);
        molang_bytes_free(file);
    }

    void draw_mesh(const molang_mesh_instance &mesh, bool is_solid_pass) {
        const molang_draw &draw = mesh.draw;
        if (draw.texture_count == 0) return;
        bind_texture(draw.textures[0]);
        glColor4fv(draw.color);
        const uint32_t *indices = draw.geometry->indices;
        for (const uint32_t *triangle = indices; triangle != indices + draw.geometry->index_count; triangle += 3) {
            const uint32_t bone = draw.geometry->vertices[*triangle].bone;
            if (!draw.parts[bone].is_visible || !use(mesh.materials[bone], is_solid_pass)) continue;
            glBegin(GL_TRIANGLES);
            for (int i = 0; i < 3; i++) {
                const molang_vertex &it = draw.geometry->vertices[triangle[i]];
                const auto along = [p = it.position](const float *row) { return row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3]; };
                const auto &rows = draw.matrices[bone].rows;
                glTexCoord2f(it.uv[0] * draw.uv_scale[0] + draw.uv_offset[0], it.uv[1] * draw.uv_scale[1] + draw.uv_offset[1]);
                glVertex3f(along(rows[0]), along(rows[1]), along(rows[2]));
            }
            glEnd();
        }
    }

    void draw_layer(const molang_layer &layer, bool is_solid_pass) {
        molang_material material;
        check(molang_library_material(library, layer.material, &material, &error));
        if (!use(material, is_solid_pass)) return;
        bind_texture(layer.texture);
        glBegin(GL_QUADS);
        for (const molang_instance *it = layer.instances; it != layer.instances + layer.instance_count; it++) {
            glColor4f(it->color[0], it->color[1], it->color[2], is_solid_pass ? 1 : it->color[3]);
            for (int i = 0; i < 4; i++) {
                const auto along = [&](int k) { return it->position[k] + (U[i] - 1) * it->right[k] + (2 - V[i]) * it->up[k]; };
                glTexCoord2f(it->uv[U[i]], it->uv[V[i]]);
                glVertex3f(along(0), along(1), along(2));
            }
        }
        glEnd();
    }

    void draw() {
        const molang_mesh_instance *meshes;
        const molang_layer *layers;
        size_t mesh_count, layer_count;
        check(molang_scene_meshes(scene, &meshes, &mesh_count, &error));
        check(molang_scene_layers(scene, &layers, &layer_count, &error));
        draw_ground();
        for (const bool is_solid_pass : {true, false}) {
            for (size_t i = 0; i < mesh_count; i++) draw_mesh(meshes[i], is_solid_pass);
            for (size_t i = 0; i < layer_count; i++) draw_layer(layers[i], is_solid_pass);
        }
    }
};

static void save_frame(const char *path) {
    SDL_Surface *frame = SDL_CreateRGBSurfaceWithFormat(0, WIDTH, HEIGHT, 24, SDL_PIXELFORMAT_RGB24);
    if (!frame) fail(SDL_GetError());
    // OpenGL counts rows from the bottom.
    for (int y = 0; y < HEIGHT; y++) {
        char *row = static_cast<char *>(frame->pixels) + y * frame->pitch;
        glReadPixels(0, HEIGHT - 1 - y, WIDTH, 1, GL_RGB, GL_UNSIGNED_BYTE, row);
    }
    if (IMG_SavePNG(frame, path) != 0) fail(SDL_GetError());
    SDL_FreeSurface(frame);
}

static bool is_closed() {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT) return true;
    }
    return false;
}

int main(int argc, char **argv) {
    const bool saves = argc == 4 && argv[2] == std::string("--save");
    if (argc != 2 && !saves) fail("usage: window PACK [--save FRAME.png]");
    Game game(argv[1]);

    if (SDL_Init(SDL_INIT_VIDEO) != 0) fail(SDL_GetError());
    const int centre = SDL_WINDOWPOS_CENTERED;
    SDL_Window *window = SDL_CreateWindow("molang-jit", centre, centre, WIDTH, HEIGHT, SDL_WINDOW_OPENGL);
    if (!window || !SDL_GL_CreateContext(window)) fail(SDL_GetError());
    SDL_GL_SetSwapInterval(1);
    for (const GLenum feature : {GL_DEPTH_TEST, GL_ALPHA_TEST, GL_BLEND}) glEnable(feature);
    glFrontFace(GL_CW);
    // The scene measures from the camera, which therefore only turns.
    const double top = std::tan(FIELD_OF_VIEW * PI / 360);
    glMatrixMode(GL_PROJECTION);
    glFrustum(-top * ASPECT, top * ASPECT, -top, top, 1, VIEW.distance);
    glRotatef(PITCH * 180 / PI, 1, 0, 0);

    if (saves) {
        // The same moment each time, in the middle of a roar.
        for (int frame = 0; frame < 152; frame++) game.step(1.0f / 60);
        game.draw();
        save_frame(argv[3]);
    }
    for (Uint32 last = SDL_GetTicks(); !saves && !is_closed();) {
        const Uint32 now = SDL_GetTicks();
        game.step(std::min((now - last) / 1000.0f, 0.1f));
        last = now;
        game.draw();
        SDL_GL_SwapWindow(window);
    }
    SDL_Quit();
    return EXIT_SUCCESS;
}
