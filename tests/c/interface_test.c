/* The C interface, from a C99 compiler: cubrick-c-test DEVICE FOLDER. It exits with 77 if there is no such device. */

#include <cubrick/cubrick.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == CUBRICK_OK)
#define FAILS(call, status, words) CHECK((call) == (status) && strstr(cubrick_last_error(), words) != NULL)

enum { kSide = 80 };

static const cubrick_device cpu = {CUBRICK_CPU, 0};
static cubrick_context* context;
static const char* folder;
static float ball[kSide][kSide][kSide];

static void check(bool holds, const char* text, int line) {
  if (!holds) {
    (void)fprintf(stderr, "line %d: %s\nlast error: %s\n", line, text, cubrick_last_error());
    exit(1);
  }
}

static const char* in_folder(const char* name) {
  static char path[4096];
  (void)snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

/* The depth within a ball of radius 20. */
static cubrick_volume* wrap_ball(void) {
  const cubrick_volume_info info = cubrick_plain_volume_info(kSide, kSide, kSide, CUBRICK_FLOAT32);
  cubrick_volume* volume = NULL;
  for (int at = 0; at < kSide * kSide * kSide; ++at) {
    const int x = at % kSide;
    const int y = at / kSide % kSide;
    const int z = at / kSide / kSide;
    ball[z][y][x] = (float)(20 - hypot(hypot(x - 30.25, y - 40.25), z - 50.25));
  }
  OK(cubrick_volume_wrap(&info, ball, NULL, cpu, &volume));
  return volume;
}

static double greatest(const cubrick_volume* volume) {
  double min = 0;
  double max = 0;
  OK(cubrick_volume_range(context, volume, &min, &max));
  return max;
}

static void test_devices(void) {
  cubrick_device_info infos[2] = {0};
  size_t count = 0;
  uint64_t bytes = 0;
  uint64_t limit = 0;
  int major = -1;
  OK(cubrick_list_devices(NULL, 0, &count));
  OK(cubrick_list_devices(infos, 1, &count));
  CHECK(count >= 1 && infos[0].fit && infos[0].total_memory > 0 && infos[0].name[0] != 0 && infos[1].name[0] == 0);
  const bool has_gpu = cubrick_cuda_available(NULL, NULL, &major, NULL);
  CHECK(has_gpu ? major >= 5 : major == -1 && cubrick_last_error()[0] != 0);

  infos[1] = infos[0];
  OK(cubrick_check_fitness(&infos[1]));
  infos[1].device.kind = CUBRICK_CUDA;
  infos[1].compute_major = 2;
  CHECK(cubrick_check_fitness(&infos[1]) == CUBRICK_DEVICE_ERROR);
  infos[1].device.kind = 7;
  FAILS(cubrick_get_device_info(infos[1].device, infos), CUBRICK_INVALID_ARGUMENT, "7 is no kind");

  OK(cubrick_available_memory(cpu, &bytes));
  OK(cubrick_safe_memory_limit(cpu, &limit));
  CHECK(limit > 0 && limit < bytes);
  OK(cubrick_parse_budget("1KiB", &bytes));
  const int64_t size[3] = {10, 7, 100};
  const int64_t fitting[3] = {10, 70, 210};
  for (int axes = 1; axes <= 3; ++axes) {
    int64_t elements = 0;
    OK(cubrick_largest_buffer(bytes, 4, size, axes, &elements));
    CHECK(elements == fitting[axes - 1]);
  }
}

static void* fail_elsewhere(void* unused) {
  CHECK(cubrick_last_error()[0] == 0);
  FAILS(cubrick_parse_budget(NULL, NULL), CUBRICK_INVALID_ARGUMENT, "is null");
  return unused;
}

static void test_errors(const cubrick_volume* volume) {
  cubrick_volume* other = (cubrick_volume*)&other;
  cubrick_context* small = NULL;
  cubrick_mesh* mesh = NULL;
  pthread_t thread;
  FAILS(cubrick_volume_open(in_folder("absent.nii"), CUBRICK_ONLY_FRAME, &other), CUBRICK_FILE_ERROR, "absent.nii");
  CHECK(other == NULL);
  CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(strstr(cubrick_last_error(), "absent.nii") != NULL);

  FAILS(cubrick_isosurface(NULL, volume, 0, 0, &mesh), CUBRICK_INVALID_ARGUMENT, "'context' is null");
  FAILS(cubrick_isosurface(context, NULL, 0, 0, &mesh), CUBRICK_INVALID_ARGUMENT, "'volume' is null");
  FAILS(cubrick_isosurface(context, volume, 0, 0, NULL), CUBRICK_INVALID_ARGUMENT, "is null");
  FAILS(cubrick_isosurface(context, volume, 0, 99, &mesh), CUBRICK_INVALID_ARGUMENT, "no flag");
  FAILS(cubrick_certs_locate(NULL, NULL, 1, 0, NULL), CUBRICK_INVALID_ARGUMENT, "'certs' is null");
  OK(cubrick_context_create(cpu, 100, &small));
  FAILS(cubrick_isosurface(small, volume, 0, 0, &mesh), CUBRICK_OVER_BUDGET, "smallest");
  cubrick_context_destroy(small);

  cubrick_context_destroy(NULL);
  cubrick_volume_destroy(NULL);
  cubrick_mesh_destroy(NULL);
  cubrick_publisher_destroy(NULL);
  cubrick_reader_destroy(NULL);
  cubrick_certs_destroy(NULL);
  cubrick_body_destroy(NULL);
}

static void test_meshes_and_slices(const cubrick_volume* volume) {
  cubrick_volume* file = NULL;
  cubrick_mesh* mesh = NULL;
  cubrick_mesh* on_host = NULL;
  cubrick_mesh_view view;
  OK(cubrick_volume_save(context, volume, in_folder("ball.nrrd")));
  OK(cubrick_volume_open(in_folder("ball.nrrd"), CUBRICK_ONLY_FRAME, &file));
  OK(cubrick_isosurface(context, file, 0, CUBRICK_NORMALS, &mesh));
  OK(cubrick_mesh_save(mesh, in_folder("ball.ply")));
  OK(cubrick_write_isosurface(context, file, 0, CUBRICK_CLOSE, in_folder("ball.stl")));
  OK(cubrick_mesh_to_host(mesh, &on_host));
  cubrick_mesh_destroy(mesh);
  OK(cubrick_mesh_get_view(on_host, &view));
  CHECK(view.vertex_count > 1000 && view.triangle_count == 2 * view.vertex_count - 4 && view.normals != NULL);
  for (const float* at = view.vertices; at < view.vertices + 3 * view.vertex_count; at += 3) {
    CHECK(fabs(hypot(hypot(at[0] - 30.25, at[1] - 40.25), at[2] - 50.25) - 20) < 0.02);
  }
  cubrick_mesh_destroy(on_host);

  static float column[kSide][kSide];
  const cubrick_volume_info thin = cubrick_plain_volume_info(1, kSide, kSide, CUBRICK_FLOAT32);
  const double point[3] = {30.25, 40.25, 60.25};
  const double normal[3] = {0, 0, 1};
  cubrick_volume* slice = NULL;
  cubrick_volume* copy = NULL;
  OK(cubrick_slice(context, file, 0, 33, &slice));
  OK(cubrick_volume_wrap(&thin, column, NULL, cpu, &copy));
  OK(cubrick_volume_copy(context, slice, copy));
  CHECK(column[5][7] == ball[5][7][33]);
  OK(cubrick_draw_slice(context, slice, in_folder("slice.png")));
  OK(cubrick_render(context, file, 32, 24, 0, 0, in_folder("ball.png")));
  cubrick_volume_destroy(slice);
  OK(cubrick_slice_oblique(context, volume, point, normal, CUBRICK_TRILINEAR, &slice));
  CHECK(fabs(greatest(slice) - 10) < 0.05);
  cubrick_volume_destroy(slice);
  cubrick_volume_destroy(copy);
  cubrick_volume_destroy(file);
}

static void test_live(const cubrick_volume* volume) {
  const cubrick_box corner = {{70, 0, 0}, {2, 2, 2}};
  cubrick_publisher* publisher = NULL;
  cubrick_reader* reader = NULL;
  cubrick_volume* edit = NULL;
  cubrick_volume* lease = NULL;
  cubrick_view view;
  cubrick_box brick;
  uint64_t version = 0;
  size_t count = 0;
  OK(cubrick_publish(context, "from-c", volume, &publisher));
  OK(cubrick_attach("from-c", 0, &reader));
  FAILS(cubrick_reader_wait_newer(reader, 1, 0.01, &lease), CUBRICK_TIMED_OUT, "in time");
  OK(cubrick_publisher_edit(publisher, &edit));
  OK(cubrick_volume_fill(context, edit, &corner, 99));
  OK(cubrick_commit(edit, &version));
  FAILS(cubrick_volume_modify(edit, &corner, &view), CUBRICK_INVALID_ARGUMENT, "closed");
  cubrick_volume_destroy(edit);
  cubrick_publisher_destroy(publisher);

  OK(cubrick_reader_lease(reader, &lease));
  FAILS(cubrick_reader_wait_newer(reader, version, 10, &edit), CUBRICK_PUBLISHER_GONE, "from-c");
  cubrick_reader_destroy(reader);
  OK(cubrick_volume_version(lease, &version));
  OK(cubrick_volume_changed_since(lease, 1, &brick, 1, &count));
  CHECK(version == 2 && greatest(lease) == 99 && count == 1 && brick.origin[0] == 64 && brick.size[0] == 16);
  FAILS(cubrick_volume_modify(lease, &corner, &view), CUBRICK_INVALID_ARGUMENT, "read-only");
  cubrick_volume_destroy(lease);
}

static void test_ipc(const cubrick_volume* volume, cubrick_device device) {
  cubrick_ipc_handle handle;
  cubrick_volume_info info;
  cubrick_volume* brick = NULL;
  cubrick_volume* imported = NULL;
  if (device.kind == CUBRICK_CPU) {
    FAILS(cubrick_ipc_export(context, volume, &handle, &brick), CUBRICK_INVALID_ARGUMENT, "GPU");
    return;
  }
  OK(cubrick_ipc_export(context, volume, &handle, &brick));
  OK(cubrick_volume_get_info(brick, &info));
  OK(cubrick_ipc_import(context, &handle, 0, &info, &imported));
  CHECK(greatest(imported) == greatest(volume));
  cubrick_volume_destroy(imported);
  cubrick_volume_destroy(brick);
}

static void test_certificates(const cubrick_volume* volume) {
  const double slab[2][4] = {{1, 0, 0, 1}, {-1, 0, 0, 1}};
  const double points[2][3] = {{0.75, 9, 9}, {30, 40, 50}};
  const double centre[3] = {0, 0, 0};
  const cubrick_convex sphere = {centre, 1, 0.5};
  const cubrick_motion motion = {{0, 0, 0, 0, 0, 0, 1}, {2, 0, 0, 0, 0, 1, 1}};
  cubrick_certs* certs = NULL;
  cubrick_body* body = NULL;
  cubrick_location places[2];
  cubrick_verdict verdict;
  size_t regions = 0;
  int dimension = 0;
  OK(cubrick_certs_create(context, 3, &certs));
  OK(cubrick_certs_insert(certs, (const double*)slab, 2));
  OK(cubrick_certs_save(certs, in_folder("slab.yaml")));
  cubrick_certs_destroy(certs);
  OK(cubrick_certs_read(context, in_folder("slab.yaml"), &certs));
  OK(cubrick_body_create(&sphere, 1, &body));
  OK(cubrick_certs_certify(certs, body, &motion, 1, 0, &verdict));
  CHECK(!verdict.certified && fabs(verdict.reach - 0.25) < 1e-3 && verdict.face == 0);
  OK(cubrick_certs_cover(certs, (const double*)points, 1, 0, &verdict));
  CHECK(!verdict.certified && fabs(verdict.reach - 0.25 / 29.25) < 1e-6);

  OK(cubrick_certs_grow_in_volume(certs, volume, 0, 20));
  OK(cubrick_certs_grow_among(certs, &sphere, 1, 2));
  OK(cubrick_certs_size(certs, &regions, &dimension));
  OK(cubrick_certs_locate(certs, (const double*)points, 2, 0, places));
  CHECK(regions == 23 && places[0].region == 0 && fabs(places[0].margin - 0.25) < 1e-9 && places[1].region == -1);
  cubrick_body_destroy(body);
  cubrick_certs_destroy(certs);
}

int main(int argc, char** argv) {
  cubrick_device device;
  cubrick_memory_use use;
  CHECK(argc == 3);
  folder = argv[2];
  if (cubrick_choose_device(argv[1], &device) != CUBRICK_OK) {
    const char* required = getenv("CUBRICK_REQUIRE_GPU");
    CHECK(required == NULL || strcmp(required, "1") != 0);
    return 77;
  }
  OK(cubrick_context_create(device, CUBRICK_DEFAULT_BUDGET, &context));
  cubrick_volume* volume = wrap_ball();
  test_devices();
  test_errors(volume);
  test_meshes_and_slices(volume);
  test_live(volume);
  test_ipc(volume, device);
  test_certificates(volume);
  cubrick_volume_destroy(volume);
  OK(cubrick_context_release_cached_memory(context));
  OK(cubrick_context_memory_use(context, &use));
  CHECK(use.current == 0 && use.peak > 0 && use.peak <= use.budget);
  cubrick_context_destroy(context);
  return 0;
}
