package io.moegating.analysis.routes;

import io.moegating.analysis.routes.LayerPairs.Pair;
import io.moegating.analysis.routes.Lineup.Run;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.routing.Layer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What one side chose for the first tokens of a layer, beside the logits to hold that against: its
 * own if they are known, and otherwise those of the other side.
 *
 * @param side A or B
 * @param layer that of the logits
 */
record Sample(String side, Source logits, Layer layer, List<Token> tokens) {
  private static final int MAX_TOKENS = 2048;
  private static final int MAX_LOGITS = 1 << 21;

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Token(float[] logits, Choices choices) {}

  /** Empty if there are no logits, or if the side was routed here and so cannot have strayed. */
  static Optional<Sample> take(Which which, Pair pair, Side a, Side b, Lineup lineup)
      throws FileException {
    Side side = which.of(a, b);
    Which witness = side.logits == null ? which.other() : which;
    SideLogits logits = witness.of(a, b).logits;
    Layer layer = logits == null ? null : logits.of(witness.of(pair.a(), pair.b()));
    if (logits == null || layer == null || side.isRoutedHere()) {
      return Optional.empty();
    }
    Layer ofSide = which.of(pair.a(), pair.b());
    int most = Math.min(MAX_TOKENS, MAX_LOGITS / layer.columns());
    int batch = Math.min(side.batchTokens(ofSide), Batches.MAX_VALUES / layer.columns());
    List<Token> tokens = new ArrayList<>();
    for (Run run : lineup.runs()) {
      long length = pair.lengthOf(run);
      for (long done = 0; done < length && tokens.size() < most; done += batch) {
        int count = (int) Math.min(Math.min(batch, most - tokens.size()), length - done);
        side.read(ofSide, which.of(run.a(), run.b()) + done, count);
        logits.reader.read(layer, witness.of(run.a(), run.b()) + done, count);
        addAllButPadding(side, logits, count, tokens);
      }
    }
    return Optional.of(new Sample(which.name(), logits.source, layer, tokens));
  }

  private static void addAllButPadding(Side side, SideLogits logits, int count, List<Token> into) {
    for (int token = 0; token < count; token++) {
      Choices choices = side.choices(token);
      if (!choices.experts().isEmpty()) {
        into.add(new Token(logits.row(token).clone(), choices));
      }
    }
  }
}
