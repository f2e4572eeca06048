// The allocations of one kind of memory, device or pinned.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>

namespace emulated {

class Allocations {
 public:
  // Real addresses are those of the bytes themselves. Made-up ones are never mapped or reused.
  explicit Allocations(bool real_addresses) : real_addresses_(real_addresses) {}

  // Returns 0 if there is no room.
  uintptr_t allocate(size_t bytes) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED) {
      return 0;
    }
    // Beyond this much, pages stay untouched, so that a test can afford rows that are 4 GiB apart.
    std::memset(pages, kRubbish, bytes < kMostRubbish ? bytes : kMostRubbish);
    const uintptr_t address = real_addresses_ ? reinterpret_cast<uintptr_t>(pages) : made_up_;
    made_up_ += (bytes / kPage + 2) * kPage;
    blocks_.emplace(address, Block(static_cast<uint8_t*>(pages), Unmap{bytes}));
    return address;
  }

  bool release(uintptr_t address) { return blocks_.erase(address) == 1; }

  // Null unless all the bytes lie in one allocation.
  [[nodiscard]] uint8_t* find(uintptr_t address, size_t bytes) const {
    auto after = blocks_.upper_bound(address);
    if (after == blocks_.begin()) {
      return nullptr;
    }
    const auto& [start, block] = *--after;
    const size_t size = block.get_deleter().bytes;
    const size_t offset = address - start;
    return offset <= size && bytes <= size - offset ? block.get() + offset : nullptr;
  }

  [[nodiscard]] size_t count() const { return blocks_.size(); }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(uint8_t* pages) const { munmap(pages, bytes); }
  };
  using Block = std::unique_ptr<uint8_t, Unmap>;

  static constexpr int kRubbish = 0xFF;  // NaN as a float, and -1 as an id
  static constexpr size_t kMostRubbish = size_t{4} << 20;
  static constexpr size_t kPage = 4096;

  bool real_addresses_;
  std::map<uintptr_t, Block> blocks_;

  // Above what a process can map, and aligned no better than ACL promises.
  uintptr_t made_up_ = (uintptr_t{1} << 58) + 64;
};

}  // namespace emulated
