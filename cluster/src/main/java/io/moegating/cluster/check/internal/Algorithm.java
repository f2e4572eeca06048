package io.moegating.cluster.check.internal;

import io.moegating.cluster.check.CheckReport.Ceiling;
import io.moegating.cluster.fabric.Collective;
import java.util.List;
import java.util.Locale;

/** The ways to run a collective between nodes, by how much each sends over a node's rails. */
enum Algorithm {
  /** All that a rank sends passes through every node. */
  RING,
  /** Reduces inside each node first, and then between the nodes. */
  TREE,
  /** The switches reduce, so a node sends and receives the buffer once. */
  SHARP,
  /** Each piece enters or leaves a node once. */
  HIERARCHICAL,
  /** No algorithm can send less than the plain one does. */
  ANY;

  /** Slowest first. */
  static List<Algorithm> of(Collective collective) {
    return switch (collective) {
      case ALLREDUCE -> List.of(RING, TREE, SHARP);
      case ALLGATHER, REDUCESCATTER -> List.of(RING, HIERARCHICAL);
      case ALLTOALL, BROADCAST -> List.of(ANY);
    };
  }

  /** The fastest that needs nothing special of the cluster. */
  static Algorithm usual(Collective collective) {
    return collective == Collective.ALLREDUCE ? TREE : of(collective).get(0);
  }

  static Algorithm fastest(Collective collective) {
    return of(collective).get(of(collective).size() - 1);
  }

  /** For two nodes or more, each of which sends {@code bandwidth} GB/s. */
  Ceiling ceiling(Collective collective, Shape shape, double bandwidth) {
    double nodes = shape.nodes();
    double ranks = shape.ranks();
    double elsewhere = ranks - shape.gpusPerNode();
    double factor = collective.busFactor(shape.ranks());
    double busbw =
        switch (this) {
          case RING -> bandwidth;
          case TREE -> factor * bandwidth * nodes / (2 * (nodes - 1));
          case SHARP -> factor * bandwidth;
          case HIERARCHICAL -> bandwidth * (ranks - 1) / elsewhere;
          case ANY ->
              collective == Collective.BROADCAST
                  ? bandwidth
                  : bandwidth / shape.gpusPerNode() * (ranks - 1) / elsewhere;
        };
    return new Ceiling(collective, name().toLowerCase(Locale.ROOT), busbw, busbw / factor);
  }
}
