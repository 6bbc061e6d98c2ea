/* Cubrick's C99 interface. docs/c.md introduces it, and the C++ headers give the details of each operation.
 *
 * A call that can fail returns a status, and leaves a message for its thread. A null pointer is an error, except to
 * a `destroy` function and where a comment allows it. A call that fails to make a handle sets it to null. Each handle
 * keeps alive what it needs, so they may be destroyed in any order. */
#ifndef CUBRICK_H
#define CUBRICK_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

typedef enum cubrick_status {
  CUBRICK_OK,
  CUBRICK_INVALID_ARGUMENT,
  CUBRICK_DEVICE_ERROR,
  CUBRICK_OUT_OF_MEMORY,
  CUBRICK_OVER_BUDGET,
  CUBRICK_LIMIT_EXCEEDED,
  CUBRICK_FILE_ERROR,
  CUBRICK_LIVE_ERROR,
  CUBRICK_PUBLISHER_GONE,
  CUBRICK_TIMED_OUT,
  CUBRICK_INTERNAL_ERROR
} cubrick_status;

/* Why this thread's last failed call failed. Never null, and valid until the next one does. */
const char* cubrick_last_error(void);

/* Devices */

enum { CUBRICK_CPU, CUBRICK_CUDA };

/* All zeros is the CPU. */
typedef struct cubrick_device {
  int kind;
  int ordinal;
} cubrick_device;

/* A plain value: initialise, copy and change it as you like. */
typedef struct cubrick_device_info {
  cubrick_device device;
  char name[256];
  uint64_t total_memory;
  int processors;
  /* 1000 * major + 10 * minor. */
  int driver_version;
  int runtime_version;
  int compute_major;
  int compute_minor;
  bool fit;
} cubrick_device_info;

/* The CPU, then each GPU. It fills up to `capacity` and counts all; `infos` may be null if that is 0. */
cubrick_status cubrick_list_devices(cubrick_device_info* infos, size_t capacity, size_t* count);
cubrick_status cubrick_get_device_info(cubrick_device device, cubrick_device_info* info);
/* "auto", "cpu", "cuda" or "cuda:N". */
cubrick_status cubrick_choose_device(const char* request, cubrick_device* device);
/* CUBRICK_OK if this build can use a device with these versions. It asks no hardware, and ignores `fit`. */
cubrick_status cubrick_check_fitness(const cubrick_device_info* info);
/* Whether there is a fit GPU. If so it fills those outputs that are not null, and if not it leaves a message. */
bool cubrick_cuda_available(int* driver_version, int* runtime_version, int* compute_major, int* compute_minor);

/* Budgets */

cubrick_status cubrick_available_memory(cubrick_device device, uint64_t* bytes);
cubrick_status cubrick_safe_memory_limit(cubrick_device device, uint64_t* bytes);
/* Such as "64MiB". */
cubrick_status cubrick_parse_budget(const char* text, uint64_t* bytes);
/* The most elements of an array with 1 to 3 axes that fit in `bytes`, in whole rows or layers if it has those. */
cubrick_status cubrick_largest_buffer(uint64_t bytes, uint64_t element_bytes, const int64_t* size, int axes,
                                      int64_t* elements);

/* Contexts */

typedef struct cubrick_context cubrick_context;

#define CUBRICK_DEFAULT_BUDGET UINT64_MAX

typedef struct cubrick_memory_use {
  uint64_t budget;
  uint64_t current;
  uint64_t peak;
} cubrick_memory_use;

cubrick_status cubrick_context_create(cubrick_device device, uint64_t budget, cubrick_context** context);
/* `stream` is a cudaStream_t, or null for the default one. It must outlive all that is made with the context. */
cubrick_status cubrick_context_create_on_stream(cubrick_device device, void* stream, uint64_t budget,
                                                cubrick_context** context);
cubrick_status cubrick_context_memory_use(const cubrick_context* context, cubrick_memory_use* use);
/* Gives back the scratch and the freed memory that it keeps for reuse. */
cubrick_status cubrick_context_release_cached_memory(const cubrick_context* context);
void cubrick_context_destroy(cubrick_context* context);

/* Volumes */

/* A file, memory of yours or of its own, a lease or an edit. */
typedef struct cubrick_volume cubrick_volume;

enum {
  CUBRICK_INT8,
  CUBRICK_UINT8,
  CUBRICK_INT16,
  CUBRICK_UINT16,
  CUBRICK_INT32,
  CUBRICK_UINT32,
  CUBRICK_FLOAT32,
  CUBRICK_FLOAT64
};
enum { CUBRICK_NO_SPACE, CUBRICK_RAS, CUBRICK_LAS, CUBRICK_LPS };
enum {
  CUBRICK_NO_UNIT,
  CUBRICK_ANGSTROM,
  CUBRICK_NANOMETRE,
  CUBRICK_MICROMETRE,
  CUBRICK_MILLIMETRE,
  CUBRICK_CENTIMETRE,
  CUBRICK_INCH,
  CUBRICK_METRE
};

typedef struct cubrick_volume_info {
  int64_t size[3];
  int type;
  int space;
  int unit;
  double index_to_world[3][4];
  /* A value is slope * stored + intercept. */
  double slope;
  double intercept;
} cubrick_volume_info;

typedef struct cubrick_view {
  /* Voxel (0, 0, 0). */
  void* data;
  /* In bytes. */
  int64_t strides[3];
  cubrick_device device;
} cubrick_view;

typedef struct cubrick_box {
  int64_t origin[3];
  int64_t size[3];
} cubrick_box;

#define CUBRICK_ONLY_FRAME (-1)

/* With a spacing of 1 and no scaling. */
cubrick_volume_info cubrick_plain_volume_info(int64_t nx, int64_t ny, int64_t nz, int type);

/* Reads a file's header. Jobs stream its voxels. */
cubrick_status cubrick_volume_open(const char* path, int64_t frame, cubrick_volume** volume);
/* Your memory, which must outlive the volume. `strides` may be null if it is dense, with x fastest. */
cubrick_status cubrick_volume_wrap(const cubrick_volume_info* info, void* data, const int64_t strides[3],
                                   cubrick_device device, cubrick_volume** volume);
/* A dense copy on the context's device. */
cubrick_status cubrick_volume_load(const cubrick_context* context, const cubrick_volume* source,
                                   cubrick_volume** volume);
cubrick_status cubrick_volume_get_info(const cubrick_volume* volume, cubrick_volume_info* info);
/* Only for reading. */
cubrick_status cubrick_volume_get_view(const cubrick_volume* volume, cubrick_view* view);
/* Marks a box as changed, and gives it for writing. */
cubrick_status cubrick_volume_modify(cubrick_volume* volume, const cubrick_box* box, cubrick_view* view);
cubrick_status cubrick_volume_fill(const cubrick_context* context, cubrick_volume* volume, const cubrick_box* box,
                                   double value);
/* Between volumes of one size and type, on any devices. */
cubrick_status cubrick_volume_copy(const cubrick_context* context, const cubrick_volume* source,
                                   cubrick_volume* target);
/* NaN if no voxel is finite. */
cubrick_status cubrick_volume_range(const cubrick_context* context, const cubrick_volume* volume, double* min,
                                    double* max);
cubrick_status cubrick_volume_save(const cubrick_context* context, const cubrick_volume* volume, const char* path);
cubrick_status cubrick_volume_version(const cubrick_volume* volume, uint64_t* version);
/* It fills up to `capacity` and counts all; `bricks` may be null if that is 0. */
cubrick_status cubrick_volume_changed_since(const cubrick_volume* volume, uint64_t version, cubrick_box* bricks,
                                            size_t capacity, size_t* count);
/* Also ends a lease, and discards an edit that was not committed. */
void cubrick_volume_destroy(cubrick_volume* volume);

/* Live volumes */

typedef struct cubrick_publisher cubrick_publisher;
typedef struct cubrick_reader cubrick_reader;

cubrick_status cubrick_publish(const cubrick_context* context, const char* name, const cubrick_volume* initial,
                               cubrick_publisher** publisher);
cubrick_status cubrick_publisher_edit(cubrick_publisher* publisher, cubrick_volume** edit);
/* The edit can then only be destroyed. */
cubrick_status cubrick_commit(cubrick_volume* edit, uint64_t* version);
void cubrick_publisher_destroy(cubrick_publisher* publisher);

cubrick_status cubrick_attach(const char* name, double wait_seconds, cubrick_reader** reader);
cubrick_status cubrick_reader_lease(const cubrick_reader* reader, cubrick_volume** lease);
/* Gives CUBRICK_TIMED_OUT or CUBRICK_PUBLISHER_GONE if no version after `seen` comes. */
cubrick_status cubrick_reader_wait_newer(const cubrick_reader* reader, uint64_t seen, double seconds,
                                         cubrick_volume** lease);
void cubrick_reader_destroy(cubrick_reader* reader);

/* IPC bricks, which need a GPU */

/* The bytes of a cudaIpcMemHandle_t. */
typedef struct cubrick_ipc_handle {
  char bytes[64];
} cubrick_ipc_handle;

/* A copy of `source` that other processes can open. It must outlive their use. */
cubrick_status cubrick_ipc_export(const cubrick_context* context, const cubrick_volume* source,
                                  cubrick_ipc_handle* handle, cubrick_volume** brick);
/* The brick starts at byte `offset` of the handle's allocation. */
cubrick_status cubrick_ipc_import(const cubrick_context* context, const cubrick_ipc_handle* handle, uint64_t offset,
                                  const cubrick_volume_info* info, cubrick_volume** brick);

/* Isosurfaces */

typedef struct cubrick_mesh cubrick_mesh;

/* Flags, to be joined with |. */
enum { CUBRICK_INSIDE_BELOW = 1, CUBRICK_INDEX_SPACE = 2, CUBRICK_CLOSE = 4, CUBRICK_NORMALS = 8 };

/* Three numbers for each element, on `device`. An array without elements is null. */
typedef struct cubrick_mesh_view {
  size_t vertex_count;
  size_t triangle_count;
  const float* vertices;
  const float* normals;
  const uint32_t* triangles;
  cubrick_device device;
} cubrick_mesh_view;

cubrick_status cubrick_isosurface(const cubrick_context* context, const cubrick_volume* volume, double level,
                                  unsigned flags, cubrick_mesh** mesh);
/* Straight to a .ply, .stl or .obj file, so that the mesh need not fit the budget. */
cubrick_status cubrick_write_isosurface(const cubrick_context* context, const cubrick_volume* volume, double level,
                                        unsigned flags, const char* path);
cubrick_status cubrick_mesh_get_view(const cubrick_mesh* mesh, cubrick_mesh_view* view);
/* A copy on the CPU. */
cubrick_status cubrick_mesh_to_host(const cubrick_mesh* mesh, cubrick_mesh** copy);
cubrick_status cubrick_mesh_save(const cubrick_mesh* mesh, const char* path);
void cubrick_mesh_destroy(cubrick_mesh* mesh);

/* Slices and pictures */

enum { CUBRICK_NEAREST, CUBRICK_TRILINEAR };

/* A volume one voxel thick. `axis` is 0, 1 or 2. */
cubrick_status cubrick_slice(const cubrick_context* context, const cubrick_volume* volume, int axis, int64_t index,
                             cubrick_volume** slice);
/* The values, as float64, on a plane through a point of the world. */
cubrick_status cubrick_slice_oblique(const cubrick_context* context, const cubrick_volume* volume,
                                     const double point[3], const double normal[3], int interpolation,
                                     cubrick_volume** slice);
/* Both write a PNG file. The angles are in degrees. */
cubrick_status cubrick_draw_slice(const cubrick_context* context, const cubrick_volume* slice, const char* path);
cubrick_status cubrick_render(const cubrick_context* context, const cubrick_volume* volume, int width, int height,
                              double azimuth, double elevation, const char* path);

/* Certificates */

typedef struct cubrick_certs cubrick_certs;
typedef struct cubrick_body cubrick_body;

typedef struct cubrick_location {
  double margin;
  /* The lowest index of a region that holds the point, or -1. */
  int64_t region;
} cubrick_location;

typedef struct cubrick_verdict {
  /* The fraction of the way that is certified. */
  double reach;
  uint64_t version;
  /* The last region on the way, and which of its faces stops which vertex, or -1. */
  int32_t region;
  int32_t face;
  int32_t vertex;
  bool certified;
} cubrick_verdict;

/* Each pose is x, y, z, qx, qy, qz, qw. */
typedef struct cubrick_motion {
  double from[7];
  double to[7];
} cubrick_motion;

/* All within `radius` of the hull of some vertices, which have three numbers each. */
typedef struct cubrick_convex {
  const double* vertices;
  size_t vertex_count;
  double radius;
} cubrick_convex;

cubrick_status cubrick_certs_create(const cubrick_context* context, int dimension, cubrick_certs** certs);
cubrick_status cubrick_certs_read(const cubrick_context* context, const char* path, cubrick_certs** certs);
cubrick_status cubrick_certs_save(const cubrick_certs* certs, const char* path);
/* One region, A x <= b. Each face is its row of A and then its b. */
cubrick_status cubrick_certs_insert(cubrick_certs* certs, const double* faces, size_t face_count);
/* Both add `count` regions that touch no obstacle. A voxel is one from `level` up, or if that is NaN, unless it is 0.
 */
cubrick_status cubrick_certs_grow_in_volume(cubrick_certs* certs, const cubrick_volume* volume, double level,
                                            size_t count);
cubrick_status cubrick_certs_grow_among(cubrick_certs* certs, const cubrick_convex* obstacles, size_t obstacle_count,
                                        size_t count);
cubrick_status cubrick_certs_size(const cubrick_certs* certs, size_t* regions, int* dimension);
/* The arrays of a query lie on the host or on the context's device. `clearance` moves every face inward. */
cubrick_status cubrick_certs_locate(const cubrick_certs* certs, const double* points, size_t count, double clearance,
                                    cubrick_location* results);
/* A segment is its start and then its end. */
cubrick_status cubrick_certs_cover(const cubrick_certs* certs, const double* segments, size_t count, double clearance,
                                   cubrick_verdict* results);
cubrick_status cubrick_certs_certify(const cubrick_certs* certs, const cubrick_body* body,
                                     const cubrick_motion* motions, size_t count, double clearance,
                                     cubrick_verdict* results);
void cubrick_certs_destroy(cubrick_certs* certs);

cubrick_status cubrick_body_create(const cubrick_convex* parts, size_t part_count, cubrick_body** body);
/* From an OBJ file. */
cubrick_status cubrick_body_read(const char* path, cubrick_body** body);
void cubrick_body_destroy(cubrick_body* body);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif
