package io.moegating.cluster.schedule.internal.exact;

import io.moegating.cluster.schedule.internal.model.Network;
import java.util.ArrayList;
import java.util.List;

/** Every path from a device or relay to another that passes only switches, and none twice. */
final class Routes {
  private final Network network;
  private final boolean[] visited;
  private final List<Integer> path = new ArrayList<>();
  private final List<List<Integer>> found = new ArrayList<>();
  private long linksLeft;
  private long stepsLeft;

  private Routes(Network network, long mostLinks) {
    this.network = network;
    visited = new boolean[network.nodes()];
    linksLeft = mostLinks;
    // Dead ends among the switches find no route, and must not go on for ever.
    stepsLeft = 100 * mostLinks;
  }

  /** Lists of links; none if together they would be longer than {@code mostLinks}. */
  static List<List<Integer>> of(Network network, long mostLinks) {
    Routes routes = new Routes(network, mostLinks);
    for (int node = 0; node < network.nodes(); node++) {
      if (!network.isSwitch(node)) {
        routes.walk(node);
      }
    }
    return routes.isOverLimit() ? List.of() : routes.found;
  }

  private boolean isOverLimit() {
    return linksLeft < 0 || stepsLeft < 0;
  }

  private void walk(int node) {
    visited[node] = true;
    for (int link : network.leaving(node)) {
      int next = network.link(link).to();
      stepsLeft--;
      if (visited[next] || isOverLimit()) {
        continue;
      }
      path.add(link);
      if (network.isSwitch(next)) {
        walk(next);
      } else {
        found.add(List.copyOf(path));
        linksLeft -= path.size();
      }
      path.remove(path.size() - 1);
    }
    visited[node] = false;
  }
}
