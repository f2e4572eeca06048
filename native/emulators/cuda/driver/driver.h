// The state behind the driver API, and what every call goes through.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <string>

#include "driver/context.h"

namespace stand_in {

class Driver {
 public:
  static Driver& instance();

  // Runs one API call at a time, and turns a broken rule into its error.
  CUresult call(const char* function, const std::function<void(Driver&)>& body);

  int version() const { return version_; }
  CUresult initialize();
  int deviceCount() const;
  Context& device(CUdevice index);

  // The calling thread's stack of contexts.
  Context& current();
  void push(CUcontext context);
  CUcontext pop();

  // The rule that the calling thread's last failed call broke.
  static const char* lastFailure();

  // Lets so many calls pass, and fails the next one with no effect. Negative: fails none.
  void failAfter(int calls, CUresult error);
  int brokenRules();

  // Resources not given back, and contexts left current on some thread.
  int leaks();

 private:
  Driver();

  bool isToFail(const char* function);

  std::mutex mutex_;
  int version_;
  std::deque<Context> devices_;
  bool is_initialized_ = false;
  int pushed_contexts_ = 0;
  int broken_rules_ = 0;

  std::string failing_function_;
  int calls_until_failure_ = -1;
  CUresult injected_error_ = CUDA_ERROR_UNKNOWN;
};

}  // namespace stand_in
