#pragma once

#include <cubrick/edit.hpp>

#include <vector>

// What tests need compiled as a user's CUDA code.
namespace cubrick::test {

struct Ripple {
  CUBRICK_HOST_DEVICE double operator()(double value, const Index3& at) const {
    return 0.5 * value + static_cast<double>(at.x - 2 * at.y + 3 * at.z);
  }
};

/// transform() with a Ripple, by nvcc if there is one.
void ripple_on_any_device(const Context& context, const EditTarget& target);

/// Fetches from a texture that gives floats. It needs CUDA.
std::vector<float> fetch(const Context& context, unsigned long long texture, std::span<const Vec3f> places);

} // namespace cubrick::test
