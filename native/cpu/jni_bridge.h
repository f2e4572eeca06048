// The functions behind io.moegating.internal.cpu.CpuKernel. JavaCPP generates the JNI around them.
#pragma once

#include <jni.h>

#include <cstdint>

#include "launch.h"

namespace moe::cpu::jni {

// A Java array held in place, or plain native memory. No JNI call may be made while one is held,
// and the collector may have to wait, so a task is short and blocks only while a score table is
// built.
class Pinned {
 public:
  Pinned(JNIEnv* env, jobject array, int64_t start)
      : env_(env),
        array_(static_cast<jarray>(array)),
        elements_(array == nullptr ? nullptr : env->GetPrimitiveArrayCritical(array_, nullptr)),
        start_(start) {}

  // -Xcheck:jni hands out copies, so the mode must be the one that writes them back.
  ~Pinned() {
    if (elements_ != nullptr) {
      env_->ReleasePrimitiveArrayCritical(array_, elements_, mode_);
    }
  }

  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;

  [[nodiscard]] bool failed() const { return array_ != nullptr && elements_ == nullptr; }

  [[nodiscard]] const void* forReading() {
    mode_ = JNI_ABORT;
    return forWriting();
  }

  [[nodiscard]] void* forWriting() const {
    return reinterpret_cast<void*>(reinterpret_cast<intptr_t>(elements_) + start_);
  }

 private:
  JNIEnv* env_;
  jarray array_;
  void* elements_;
  int64_t start_;
  jint mode_ = 0;
};

inline bool supports(int instruction_set) { return isSupported(InstructionSet{instruction_set}); }

inline const char* describe(int status) { return moe::describe(Status{status}); }

inline int64_t addressOf(JNIEnv* env, jclass /*caller*/, jobject buffer) {
  return reinterpret_cast<intptr_t>(env->GetDirectBufferAddress(buffer));
}

inline int run(JNIEnv* env, jclass /*caller*/, int instruction_set, int64_t descriptor,
               int descriptor_capacity, int step, int shard, int first_token, int tokens,
               int64_t scratch, int scratch_bytes, int64_t exchange, int64_t exchange_bytes,
               int64_t bias, jobject logits_array, int64_t logits_start, jobject ids_array,
               int64_t ids_start, jobject weights_array, int64_t weights_start,
               jobject scores_array, int64_t scores_start) {
  Pinned logits(env, logits_array, logits_start);
  const Pinned ids(env, ids_array, ids_start);
  const Pinned weights(env, weights_array, weights_start);
  const Pinned scores(env, scores_array, scores_start);
  if (logits.failed() || ids.failed() || weights.failed() || scores.failed()) {
    return static_cast<int>(Status::kPinFailed);
  }
  const Launch launch = {reinterpret_cast<const Descriptor*>(descriptor),
                         {Step{step}, shard, first_token, tokens},
                         {logits.forReading(), reinterpret_cast<const float*>(bias),
                          ids.forWriting(), weights.forWriting(), scores.forWriting()},
                         {reinterpret_cast<void*>(scratch), scratch_bytes},
                         {reinterpret_cast<void*>(exchange), exchange_bytes}};
  return static_cast<int>(cpu::run(InstructionSet{instruction_set}, launch, descriptor_capacity));
}

}  // namespace moe::cpu::jni
