#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>

namespace stand_in {

// A broken rule, with the error that the driver call will return.
class Fault : public std::runtime_error {
 public:
  Fault(CUresult error, const std::string& rule) : std::runtime_error(rule), error_(error) {}

  CUresult error() const { return error_; }

 private:
  CUresult error_;
};

inline void require(bool holds, CUresult error, const char* rule) {
  if (!holds) {
    throw Fault(error, rule);
  }
}

}  // namespace stand_in
