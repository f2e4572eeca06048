// Walks a shard of rows that fit the Unified Buffer: several to a tile, each read once.
#pragma once

#include "entry.h"

namespace moe::ascend {

MOE_INLINE Tile tileAt(const Launch& launch, int32_t token) {
  const int32_t rows = lesser(launch.d.tile_tokens, launch.end_token - token);
  return {token, 0, sortableRows(rows, launch.d.experts)};
}

// The first tile is fetched while the router writes its tables, and each other one while the tile
// before it is routed.
template <class Router>
MOE_INLINE void routeTiles(Launch& launch) {
  Transfers& transfers = launch.transfers;
  Tile tile = tileAt(launch, launch.first_token);
  transfers.requestLogits(tile);
  Router router(launch);
  const bool has_bias = Router::kTakesBias && launch.d.has_bias != 0;
  Floats bias;
  if (has_bias) {
    bias = transfers.acquireBias(0, launch.d.experts);
  }
  while (tile.rows.count > 0) {
    Bytes raw = transfers.acquireLogits();
    const Tile next = tileAt(launch, tile.first_token + tile.rows.count);
    if (next.rows.count > 0) {
      transfers.requestLogits(next);
    }
    router.route(tile, raw, bias);
    transfers.releaseLogits(raw);
    tile = next;
  }
  if (has_bias) {
    transfers.releaseBias(bias);
  }
}

}  // namespace moe::ascend
