// Calls Huawei's aclnnMoeGatingTopK on float32. It is looked up at run time, so that the benchmarks
// build without the CANN toolkit.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace vendor {

// Tensors and executors are opaque, and enums are ints.
using CreateTensor = void*(const int64_t* shape, uint64_t rank, int type, const int64_t* strides,
                           int64_t offset, int format, const int64_t* storage,
                           uint64_t storage_rank, void* address);
using DestroyTensor = int32_t(const void* tensor);
using Prepare = int32_t(const void* x, const void* bias, int64_t k, int64_t k_group,
                        int64_t group_count, int64_t group_select_mode, int64_t renorm,
                        int64_t norm_type, bool out_flag, double scale, double eps, const void* y,
                        const void* expert_idx, const void* out, uint64_t* workspace_bytes,
                        void** executor);
using Run = int32_t(void* workspace, uint64_t workspace_bytes, void* executor, void* stream);
using RecentMessage = const char*();

constexpr int kFloat = 0;
constexpr int kInt32 = 3;
constexpr int kFormatNd = 2;

// The search includes what these libraries depend on.
template <class Function>
Function* find(const char* name) {
  for (const char* file : {"libopapi.so", "libopapi_transformer.so"}) {
    void* library = dlopen(file, RTLD_LAZY);
    if (void* function = library == nullptr ? nullptr : dlsym(library, name)) {
      return reinterpret_cast<Function*>(function);
    }
  }
  throw std::runtime_error(std::string("no libopapi on LD_LIBRARY_PATH has ") + name +
                           "; install the operator package of CANN 8.3 or later");
}

inline void require(int32_t status, const char* function) {
  if (status != 0) {
    const char* message = find<RecentMessage>("aclGetRecentErrMsg")();
    throw std::runtime_error(std::string(function) + " gave " + std::to_string(status) +
                             (message == nullptr ? "" : std::string(": ") + message));
  }
}

using Tensor = std::unique_ptr<void, DestroyTensor*>;

// A dense vector or matrix, or null for address 0.
inline Tensor tensor(int64_t address, int type, const std::vector<int64_t>& shape) {
  static auto* const create = find<CreateTensor>("aclCreateTensor");
  static auto* const destroy = find<DestroyTensor>("aclDestroyTensor");
  std::vector<int64_t> strides(shape.size(), shape.back());
  strides.back() = 1;
  return {address == 0 ? nullptr
                       : create(shape.data(), shape.size(), type, strides.data(), 0, kFormatNd,
                                shape.data(), shape.size(), reinterpret_cast<void*>(address)),
          destroy};
}

// An executor serves one launch, so both of the operator's steps belong to every call.
inline void enqueue(int64_t logits, int64_t bias, int64_t ids, int64_t weights, int64_t scores,
                    int tokens, int experts, int k, int k_group, int group_count,
                    int group_select_mode, int renorm, int norm_type, double scale, double eps,
                    int64_t workspace, int64_t workspace_room, int64_t stream) {
  static auto* const prepare = find<Prepare>("aclnnMoeGatingTopKGetWorkspaceSize");
  static auto* const run = find<Run>("aclnnMoeGatingTopK");
  const Tensor x = tensor(logits, kFloat, {tokens, experts});
  const Tensor offsets = tensor(bias, kFloat, {experts});
  const Tensor y = tensor(weights, kFloat, {tokens, k});
  const Tensor expert_idx = tensor(ids, kInt32, {tokens, k});
  const Tensor out = tensor(scores, kFloat, {tokens, experts});
  uint64_t workspace_bytes = 0;
  void* executor = nullptr;
  require(
      prepare(x.get(), offsets.get(), k, k_group, group_count, group_select_mode, renorm, norm_type,
              false, scale, eps, y.get(), expert_idx.get(), out.get(), &workspace_bytes, &executor),
      "aclnnMoeGatingTopKGetWorkspaceSize");
  if (workspace_bytes > static_cast<uint64_t>(workspace_room)) {
    throw std::runtime_error("it wants a workspace of " + std::to_string(workspace_bytes) +
                             " bytes");
  }
  require(run(reinterpret_cast<void*>(workspace), workspace_bytes, executor,
              reinterpret_cast<void*>(stream)),
          "aclnnMoeGatingTopK");
}

}  // namespace vendor
