package io.moegating.cluster.fabric;

import io.moegating.cluster.fabric.Topology.Forwarding;
import io.moegating.cluster.fabric.Topology.Node;
import java.util.Arrays;

/**
 * The shortest paths to one receiver at a time, as each node's choice of next cables. Paths are
 * compared by the devices that they pass against the topology's forwarding rule, then by their
 * links outside islands, and last by their links inside. One thread uses it again and again.
 */
final class Routes {
  private static final long INSIDE_LINK = 1;
  private static final long OUTSIDE_LINK = 1L << 20;
  private static final long UNWILLING_DEVICE = 1L << 40;
  private static final long FAR = Long.MAX_VALUE / 2;

  /** The nodes that were reached, nearest first. The receiver is the first. */
  final int[] order;

  int reached;

  /** A node's next cables are {@code choices} from {@code firstChoice} up to {@code endChoice}. */
  final int[] choices;

  final int[] firstChoice;
  final int[] endChoice;

  private final Cables cables;
  private final Forwarding forwarding;
  private final int devices;
  private final int[] islands;
  private final long[] distance;

  /** A node's distance as others see it, who must pay if it is unwilling to forward. */
  private final long[] onward;

  // With three step lengths, three queues in order of arrival do the work of Dijkstra's heap.
  private final Queue afterInside;
  private final Queue afterOutside;
  private final Queue unwilling;

  Routes(Cables cables) {
    this.cables = cables;
    forwarding = cables.topology.forwarding();
    devices = cables.topology.devices();
    islands = cables.topology.nodes().stream().mapToInt(Node::island).toArray();
    order = new int[cables.nodes];
    choices = new int[cables.count + 1];
    firstChoice = new int[cables.nodes];
    endChoice = new int[cables.nodes];
    distance = new long[cables.nodes];
    onward = new long[cables.nodes];
    afterInside = new Queue(cables.nodes);
    afterOutside = new Queue(cables.nodes);
    unwilling = new Queue(cables.nodes);
  }

  /**
   * Searches outward until it has met every sender: the devices with something in {@code sent}.
   *
   * @return a sender that has no path, or -1
   */
  int findTo(int receiver, double[] sent, int senders) {
    Arrays.fill(distance, FAR);
    Arrays.fill(onward, FAR);
    afterInside.clear();
    afterOutside.clear();
    unwilling.clear();
    reached = 0;
    distance[receiver] = 0;
    afterInside.add(receiver, 0);
    int missing = senders;
    while (missing > 0) {
      Queue queue = afterInside.nearer(afterOutside).nearer(unwilling);
      long key = queue.firstKey();
      if (key == FAR) {
        return firstUnreached(sent);
      }
      int node = queue.remove();
      if (queue == unwilling) {
        passOn(node, key);
      } else if (key == distance[node]) {
        settle(node);
        missing -= node < sent.length && sent[node] > 0 ? 1 : 0;
        if (forwards(node, receiver)) {
          passOn(node, key);
        } else {
          unwilling.add(node, key + UNWILLING_DEVICE);
        }
      }
    }
    return -1;
  }

  private boolean forwards(int node, int receiver) {
    return forwarding == Forwarding.ALL
        || node >= devices
        || node == receiver
        || (forwarding == Forwarding.PXN && islands[node] != islands[receiver]);
  }

  private void settle(int node) {
    int end = reached == 0 ? 0 : endChoice[order[reached - 1]];
    order[reached++] = node;
    firstChoice[node] = end;
    long own = distance[node];
    for (int cable = cables.firstOut[node]; cable < cables.firstOut[node + 1]; cable++) {
      long step = cables.isInside[cable] ? INSIDE_LINK : OUTSIDE_LINK;
      choices[end] = cable;
      end += onward[cables.to[cable]] + step == own ? 1 : 0;
    }
    endChoice[node] = end;
  }

  private void passOn(int node, long key) {
    onward[node] = key;
    offer(cables.insideSenders[node], key + INSIDE_LINK, afterInside);
    offer(cables.outsideSenders[node], key + OUTSIDE_LINK, afterOutside);
  }

  private void offer(int[] senders, long key, Queue queue) {
    for (int sender : senders) {
      if (key < distance[sender]) {
        distance[sender] = key;
        queue.add(sender, key);
      }
    }
  }

  private int firstUnreached(double[] sent) {
    int device = 0;
    while (sent[device] == 0 || distance[device] < FAR) {
      device++;
    }
    return device;
  }

  /** Nodes in order of rising key. A node enters at most once in a search. */
  private static final class Queue {
    private final int[] nodes;
    private final long[] keys;
    private int head;
    private int tail;

    Queue(int capacity) {
      nodes = new int[capacity];
      keys = new long[capacity];
    }

    void clear() {
      head = 0;
      tail = 0;
    }

    void add(int node, long key) {
      nodes[tail] = node;
      keys[tail++] = key;
    }

    long firstKey() {
      return head == tail ? FAR : keys[head];
    }

    Queue nearer(Queue other) {
      return other.firstKey() < firstKey() ? other : this;
    }

    int remove() {
      return nodes[head++];
    }
  }
}
