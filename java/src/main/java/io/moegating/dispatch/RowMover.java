package io.moegating.dispatch;

import static io.moegating.internal.Choices.NONE;

import io.moegating.Routing;
import io.moegating.internal.Pool;
import java.util.Arrays;

/** Moves hidden states into and out of a {@link DispatchOrder}, which has checked the arguments. */
final class RowMover {
  /** Rows are added in pieces that stay in the first-level cache. */
  private static final int PIECE = 2048;

  private static final float[] ZEROS = new float[PIECE];
  private static final Pool<RowMover> MOVERS = new Pool<>(RowMover::new);

  // The JIT vectorises a loop over two arrays only if both have the same index, hence the copies.
  private final float[] sum = new float[PIECE];
  private final float[] addend = new float[PIECE];

  private RowMover() {}

  static void gather(DispatchOrder order, HiddenStates hidden, HiddenStates out) {
    int width = hidden.width();
    for (int row = 0; row < order.rows(); row++) {
      int token = order.token(row);
      if (token != NONE) {
        out.values.put(row * width, hidden.values, token * width, width);
        continue;
      }
      for (int left = width; left > 0; left -= PIECE) {
        out.values.put((row + 1) * width - left, ZEROS, 0, Math.min(left, PIECE));
      }
    }
  }

  static void combine(
      DispatchOrder order, Routing routing, HiddenStates results, HiddenStates out) {
    RowMover mover = MOVERS.take();
    int width = results.width();
    for (int token = 0; token < order.tokens(); token++) {
      for (int left = width; left > 0; left -= PIECE) {
        int column = width - left;
        int length = Math.min(left, PIECE);
        Arrays.fill(mover.sum, 0, length, 0);
        for (int rank = 0; rank < routing.k(); rank++) {
          int row = order.row(token, rank);
          if (row != NONE) {
            results.values.get(row * width + column, mover.addend, 0, length);
            mover.add(routing.weight(token, rank), length);
          }
        }
        out.values.put(token * width + column, mover.sum, 0, length);
      }
    }
    MOVERS.giveBack(mover);
  }

  private void add(float weight, int length) {
    for (int i = 0; i < length; i++) {
      sum[i] += weight * addend[i];
    }
  }
}
