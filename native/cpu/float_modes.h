#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace moe::cpu {

// While it lives, the thread rounds to nearest, keeps denormals and does not trap, whatever another
// library left behind. The register is written only when it must be, since that is slow.
class StandardFloatModes {
 public:
  StandardFloatModes() : found_(read()) {
    if (!isStandard(found_)) {
      write(kStandard);
    }
  }

  ~StandardFloatModes() {
    if (!isStandard(found_)) {
      write(found_);
    }
  }

  StandardFloatModes(const StandardFloatModes&) = delete;
  StandardFloatModes& operator=(const StandardFloatModes&) = delete;

#ifdef __x86_64__
  static constexpr uint64_t kStandard = 0x1F80;
  static constexpr uint64_t kStickyFlags = 0x3F;
  static uint64_t read() { return _mm_getcsr(); }
  static void write(uint64_t modes) { _mm_setcsr(modes); }
#else
  static constexpr uint64_t kStandard = 0;
  static constexpr uint64_t kStickyFlags = 0;  // Arm keeps them in another register
  static uint64_t read() {
    uint64_t modes = 0;
    asm volatile("mrs %0, fpcr" : "=r"(modes));
    return modes;
  }
  static void write(uint64_t modes) { asm volatile("msr fpcr, %0" : : "r"(modes) : "memory"); }
#endif

 private:
  static bool isStandard(uint64_t modes) { return (modes & ~kStickyFlags) == kStandard; }

  uint64_t found_;
};

}  // namespace moe::cpu
