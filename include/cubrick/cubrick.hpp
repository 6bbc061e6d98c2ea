#pragma once

// The C++ interface. It compiles without CUDA. The kernel toolkit's headers are included one by one.
#include <cubrick/array.hpp>
#include <cubrick/brick_batch.hpp>
#include <cubrick/bricks.hpp>
#include <cubrick/buffer.hpp>
#include <cubrick/chunks.hpp>
#include <cubrick/context.hpp>
#include <cubrick/device.hpp>
#include <cubrick/edit.hpp>
#include <cubrick/error.hpp>
#include <cubrick/geometry.hpp>
#include <cubrick/io.hpp>
#include <cubrick/ipc.hpp>
#include <cubrick/isosurface.hpp>
#include <cubrick/live.hpp>
#include <cubrick/mesh.hpp>
#include <cubrick/picture.hpp>
#include <cubrick/sample.hpp>
#include <cubrick/source.hpp>
#include <cubrick/stream.hpp>
#include <cubrick/texture.hpp>
#include <cubrick/transform.hpp>
#include <cubrick/view.hpp>
#include <cubrick/volume.hpp>
