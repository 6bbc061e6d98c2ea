#pragma once

#include "cert/dispatcher.hpp"
#include "cert/mirror.hpp"

namespace cubrick::cert {

class SetStore {
public:
  SetStore(const Context& context, int dimension) : contents{dimension, {}, {}, {}}, mirror(context) {}

  /// Throws InvalidArgument for a clearance that is negative or not finite.
  [[nodiscard]] Mirror::Snapshot prepare(const QueryOptions& options, std::size_t queries);

  Contents contents;
  Mirror mirror;
  Dispatcher dispatcher;
  Version version = 0;
};

} // namespace cubrick::cert
