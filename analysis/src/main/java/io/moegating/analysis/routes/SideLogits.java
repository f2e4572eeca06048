package io.moegating.analysis.routes;

import io.moegating.GateSpec;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.Text;
import io.moegating.formats.internal.routing.Layer;
import io.moegating.formats.internal.routing.LogitReader;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The logits that one side of a comparison chose from, token for token. */
final class SideLogits implements AutoCloseable {
  final Source source;
  final GateSpec spec;
  final LogitReader reader = new LogitReader();

  private final Map<Integer, Layer> layers;
  private final ChoiceScorer scorer;
  private final float[] row;

  SideLogits(Source source, Source side) throws FileException {
    this.source = source;
    layers = LayerPairs.counterparts(side, source, "--layer-axis");
    for (Layer layer : side.layers()) {
      Layer other = layers.get(layer.number());
      if (other != null && other.tokens() != layer.tokens()) {
        throw new FileException(
            source.file(),
            Text.format(
                "it has %s in layer %d, and %s has %,d",
                Text.count(other.tokens(), "token"), other.number(), side.file(), layer.tokens()));
      }
    }
    spec = Objects.requireNonNull(source.spec());
    row = new float[spec.experts()];
    scorer = new ChoiceScorer(spec);
  }

  /** Null if the logits lack that layer of their side. */
  @Nullable Layer of(Layer layerOfSide) {
    return layers.get(layerOfSide.number());
  }

  /** The scorer holds that token until the next call. */
  ChoiceScorer at(Layer layer, long token) throws FileException {
    reader.read(layer, token, 1);
    return scorer.load(row(0), source.biasOf(layer));
  }

  /** A token of the batch that the reader holds, in an array that the next call reuses. */
  float[] row(int token) {
    reader.copyRow(token, row);
    return row;
  }

  @Override
  public void close() {
    scorer.close();
  }
}
