package io.moegating.cluster.fabric;

import java.util.BitSet;
import java.util.List;

/** Counts the flows whose paths in the whole network cross a link that has now failed. */
final class Reroutes implements Sweep.Visitor {
  /** Under hashing, the expected number. Otherwise, all that lose any part of their paths. */
  double flows;

  double bytes;

  private final Cables whole;
  private final BitSet deadLinks;
  private final boolean hashes;
  private final double[] shareLost;

  private Reroutes(Cables whole, BitSet deadLinks, boolean hashes) {
    this.whole = whole;
    this.deadLinks = deadLinks;
    this.hashes = hashes;
    shareLost = new double[whole.nodes];
  }

  static Reroutes of(Cables whole, Traffic traffic, BitSet deadLinks, boolean hashes) {
    List<Reroutes> parts =
        Sweep.inParts(whole, traffic, () -> new Reroutes(whole, deadLinks, hashes));
    Reroutes sum = parts.get(0);
    for (Reroutes part : parts.subList(1, parts.size())) {
      sum.flows += part.flows;
      sum.bytes += part.bytes;
    }
    return sum;
  }

  @Override
  public void visit(int receiver, double[] sent, Routes routes) {
    shareLost[receiver] = 0;
    for (int position = 1; position < routes.reached; position++) {
      int node = routes.order[position];
      double lost = 0;
      double all = 0;
      for (int choice = routes.firstChoice[node]; choice < routes.endChoice[node]; choice++) {
        int cable = routes.choices[choice];
        double weight = hashes ? 1 : whole.rate[cable];
        lost += weight * (deadLinks.get(whole.link[cable]) ? 1 : shareLost[whole.to[cable]]);
        all += weight;
      }
      shareLost[node] = lost / all;
      if (lost > 0 && node < sent.length && sent[node] > 0) {
        flows += hashes ? shareLost[node] : 1;
        bytes += sent[node] * shareLost[node];
      }
    }
  }
}
