package io.moegating.cluster.check.internal;

import io.moegating.cluster.fabric.Collective;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that a check was given. */
public record Request(
    List<Source> sources,
    List<Source> reference,
    @Nullable Integer nodes,
    @Nullable Integer gpusPerNode,
    @Nullable Rails rails,
    Map<Collective, Double> targets,
    List<Figure> measured,
    boolean inAlgbw) {

  public record Source(Path path, @Nullable Collective collective) {}

  public record Figure(Collective collective, double bandwidth) {}

  public record Rails(int count, double gbps) {
    double bandwidth() {
      return count * gbps / Byte.SIZE;
    }

    @Override
    public String toString() {
      return count + "x" + Words.figure(gbps) + "G";
    }
  }

  public static String name(Collective collective) {
    return collective.name().toLowerCase(Locale.ROOT);
  }

  /** The reference cluster is described by its files alone. */
  Request ofReference() {
    return new Request(reference, List.of(), null, null, null, Map.of(), List.of(), false);
  }

  /** The bus bandwidth that a target or a given measurement stands for. */
  double busbw(Collective collective, double figure, @Nullable Shape shape) {
    if (!inAlgbw) {
      return figure;
    }
    if (shape == null) {
      throw new IllegalArgumentException(
          "algorithm bandwidth cannot be converted without --nodes and --gpus-per-node");
    }
    return figure * collective.busFactor(shape.ranks());
  }
}
