// ACL's failures as exceptions, which JavaCPP turns into the Java exception that a method declares.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "acl/acl.h"

namespace moe::ascend {

// ACL keeps its message for the calling thread, so it has to be fetched before Java runs again.
inline void require(aclError code, const char* function) {
  if (code == ACL_SUCCESS) {
    return;
  }
  std::string message = std::string(function) + " failed with ACL error " + std::to_string(code);
  if (const char* detail = aclGetRecentErrMsg(); detail != nullptr && *detail != '\0') {
    message += std::string(": ") + detail;
  }
  throw std::runtime_error(message);
}

// Java holds addresses and ACL's handles as longs.
inline void* pointer(int64_t value) { return reinterpret_cast<void*>(value); }
inline int64_t number(const void* pointer) { return reinterpret_cast<int64_t>(pointer); }

}  // namespace moe::ascend
