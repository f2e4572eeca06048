// A stand-in for libopapi, so that bench/npu-check can be tried without an NPU. It follows the
// formula on the documentation page of aclnnMoeGatingTopK, for float32, on the host.
#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <vector>

#include "emulated/device.h"

namespace {

constexpr int32_t kRefusedByTiling = 561002;
constexpr int64_t kMaxExperts = 2048;
constexpr uint64_t kWorkspaceBytes = 1024;

struct Tensor {
  std::vector<int64_t> shape;
  void* address;

  template <class T>
  [[nodiscard]] T* row(int64_t index) const {
    const int64_t bytes = shape.back() * int64_t{sizeof(T)};
    return reinterpret_cast<T*>(
        emulated::deviceBytes(reinterpret_cast<uintptr_t>(address) + index * bytes, bytes));
  }
};

struct Executor {
  Tensor x, bias, y, ids;
  int64_t k, kept, groups;
  bool rates_by_two, renormalizes, sigmoid;
  double scale, epsilon;
};

std::vector<int64_t> descending(const std::vector<double>& values) {
  std::vector<int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](auto a, auto b) { return values[a] > values[b]; });
  return order;
}

std::vector<double> scoresOf(const Executor& e, int64_t token) {
  const float* x = e.x.row<float>(token);
  std::vector<double> scores(x, x + e.x.shape[1]);
  for (double& score : scores) {
    score = std::exp(score);
  }
  const double sum = std::accumulate(scores.begin(), scores.end(), 0.0);
  for (double& score : scores) {
    score /= e.sigmoid ? 1 + score : sum;
  }
  return scores;
}

void maskDroppedGroups(const Executor& e, std::vector<double>& keys) {
  const int64_t size = e.x.shape[1] / e.groups;
  std::vector<double> ratings;
  for (auto group = keys.begin(); group != keys.end(); group += size) {
    const std::vector<int64_t> best = descending({group, group + size});
    ratings.push_back(group[best[0]] + (e.rates_by_two ? group[best[1]] : 0));
  }
  const std::vector<int64_t> order = descending(ratings);
  for (int64_t rank = e.kept; rank < e.groups; ++rank) {
    std::fill_n(keys.begin() + order[rank] * size, size, -INFINITY);
  }
}

void route(const Executor& e, int64_t token) {
  const std::vector<double> scores = scoresOf(e, token);
  std::vector<double> keys = scores;
  if (e.bias.address != nullptr) {
    std::transform(keys.begin(), keys.end(), e.bias.row<float>(0), keys.begin(), std::plus<>());
  }
  maskDroppedGroups(e, keys);
  const std::vector<int64_t> order = descending(keys);
  double sum = e.epsilon;
  for (int64_t rank = 0; rank < e.k; ++rank) {
    sum += scores[order[rank]];
  }
  for (int64_t rank = 0; rank < e.k; ++rank) {
    const double weight = scores[order[rank]] / (e.renormalizes ? sum : 1) * e.scale;
    e.ids.row<int32_t>(token)[rank] = static_cast<int32_t>(order[rank]);
    e.y.row<float>(token)[rank] = static_cast<float>(weight);
  }
}

}  // namespace

extern "C" {

void* aclCreateTensor(const int64_t* shape, uint64_t rank, int /*type*/, const int64_t* /*strides*/,
                      int64_t /*offset*/, int /*format*/, const int64_t* /*storage*/,
                      uint64_t /*storage_rank*/, void* address) {
  return new Tensor{{shape, shape + rank}, address};
}

int32_t aclDestroyTensor(const Tensor* tensor) {
  delete tensor;
  return 0;
}

int32_t aclnnMoeGatingTopKGetWorkspaceSize(const Tensor* x, const Tensor* bias, int64_t k,
                                           int64_t kept, int64_t groups, int64_t group_mode,
                                           int64_t renorm, int64_t norm_type, bool /*out_flag*/,
                                           double scale, double epsilon, const Tensor* y,
                                           const Tensor* ids, const Tensor* /*scores*/,
                                           uint64_t* workspace_bytes, Executor** executor) {
  if (x->shape[1] > kMaxExperts || norm_type > 1) {
    return kRefusedByTiling;
  }
  const bool sigmoid = norm_type == 1;
  *workspace_bytes = kWorkspaceBytes;
  *executor = new Executor{*x,
                           bias == nullptr ? Tensor{} : *bias,
                           *y,
                           *ids,
                           k,
                           kept,
                           groups,
                           group_mode == 1,
                           sigmoid || renorm == 1,
                           sigmoid,
                           scale,
                           epsilon};
  return 0;
}

int32_t aclnnMoeGatingTopK(void* workspace, uint64_t /*workspace_bytes*/, Executor* executor,
                           aclrtStream stream) {
  const std::shared_ptr<const Executor> once(executor);
  return emulated::enqueue(__func__, stream, [=] {
    emulated::deviceBytes(reinterpret_cast<uintptr_t>(workspace), kWorkspaceBytes);
    for (int64_t token = 0; token < once->x.shape[0]; ++token) {
      route(*once, token);
    }
  });
}
}
