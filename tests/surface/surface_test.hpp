#pragma once

#include "support/devices.hpp"
#include "surface/oracle.hpp"

namespace cubrick::test {

class SurfaceTest : public OnEachDevice {
protected:
  /// Meshes on the device under test. A GPU's mesh must also equal the CPU's, to the bit.
  [[nodiscard]] HostMesh mesh(const VolumeView& volume, double level, const IsosurfaceOptions& options = {}) const {
    HostMesh made = isosurface(context(), volume, level, options);
    if (device().is_cuda()) {
      EXPECT_EQ(made, HostMesh(isosurface(host(), volume, level, options)));
    }
    return made;
  }

  template <class T>
  [[nodiscard]] testing::AssertionResult meshes_right(const Field<T>& field, double level,
                                                      const IsosurfaceOptions& options = {}) const {
    return is_isosurface(mesh(field.view(), level, options), values_of(field), level, options);
  }
};

} // namespace cubrick::test
