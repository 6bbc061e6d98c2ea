#pragma once

#include "core/fail.hpp"

#include <memory>

// An object with a thread is of no use in a forked child: the thread is missing there, and its mutex
// may be held for ever. `T::inherited()` says whether that has happened.
namespace cubrick::share {

/// Like make_shared, but a forked child leaks the object instead of destroying it.
template <class T, class... Args> std::shared_ptr<T> make_process_local(Args&&... args) {
  return {new T(std::forward<Args>(args)...), [](const T* object) {
            if (!object->inherited()) {
              delete object;
            }
          }};
}

/// Throws unless the object exists and this process made it.
template <class T> T& usable(const std::shared_ptr<T>& object, const char* what) {
  if (!object) {
    fail<InvalidArgument>("this {} has ended or was moved from", what);
  }
  if (object->inherited()) {
    fail<LiveError>("a forked child cannot use its parent's {}: attach or publish in the child itself", what);
  }
  return *object;
}

} // namespace cubrick::share
