package io.moegating.cluster.placement.internal;

import java.util.ArrayList;
import java.util.List;

/** The states that a pool passed through as it was rebalanced, kept as a log of changed slots. */
final class Trail {
  /** A state: the first {@code changes} of the log, applied to the start. */
  record Stop(int copies, double peak, int changes) {}

  private record Change(int slot, int expert) {}

  final Pool pool;
  private final int[] start;
  private final List<Change> log = new ArrayList<>();
  private final List<Stop> stops = new ArrayList<>();

  Trail(Board board, Holdings before) {
    pool = board.pool;
    start = board.slots.toArray();
    int copies = 0;
    for (int slot = 0; slot < start.length; slot++) {
      copies += before.has(board.slots.deviceOf(slot), start[slot]) ? 0 : 1;
    }
    stops.add(new Stop(copies, board.peak(), 0));
  }

  void changed(int slot, int expert) {
    log.add(new Change(slot, expert));
  }

  void reached(int copies, double peak) {
    if (peak < stops.get(stops.size() - 1).peak()) {
      while (!stops.isEmpty() && stops.get(stops.size() - 1).copies() >= copies) {
        stops.remove(stops.size() - 1);
      }
      stops.add(new Stop(copies, peak, log.size()));
    }
  }

  /** Each has more copies and a lower peak than the one before. */
  List<Stop> stops() {
    return stops;
  }

  int[] expertsAt(Stop stop) {
    int[] experts = start.clone();
    log.subList(0, stop.changes()).forEach(change -> experts[change.slot()] = change.expert());
    return experts;
  }
}
