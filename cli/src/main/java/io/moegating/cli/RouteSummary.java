package io.moegating.cli;

import io.moegating.Gate;
import io.moegating.GateSpec;
import io.moegating.Routing;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What {@code moe route} prints, gathered batch by batch. */
final class RouteSummary {
  private static final int TOKENS_SHOWN = 4;
  private static final int RANKS_SHOWN = 8;
  private static final int EXPERTS_SHOWN = 8;

  private final GateSpec spec;
  private final long[] load;
  private final List<String> firstTokens = new ArrayList<>();
  private long tokens;
  private long gateNanos;

  RouteSummary(GateSpec spec) {
    this.spec = spec;
    this.load = new long[spec.experts()];
  }

  void add(Routing routing, int count, long nanos) {
    for (int token = 0; token < count; token++) {
      if (firstTokens.size() < TOKENS_SHOWN) {
        firstTokens.add(choices(routing, token));
      }
      for (int rank = 0; rank < spec.k(); rank++) {
        load[routing.expert(token, rank)]++;
      }
    }
    tokens += count;
    gateNanos += nanos;
  }

  private String choices(Routing routing, int token) {
    return IntStream.range(0, Math.min(spec.k(), RANKS_SHOWN))
        .mapToObj(
            rank ->
                Text.format("%d:%.3g", routing.expert(token, rank), routing.weight(token, rank)))
        .collect(Collectors.joining("  ", "", spec.k() > RANKS_SHOWN ? "  ..." : ""));
  }

  void print(PrintWriter out, Gate gate, String where, boolean biased) {
    out.println(Text.count(tokens, "token") + ": " + spec + (biased ? ", with a bias" : ""));
    if (tokens > 0) {
      out.println("\nFirst tokens (expert:weight)");
      for (int token = 0; token < firstTokens.size(); token++) {
        out.println("  " + token + "  " + firstTokens.get(token));
      }
      printLoad(out);
    }
    out.println("\nBack end  " + Text.oneLine(tokens > 0 ? where : Text.name(gate.backend())));
    String time = Text.duration(gateNanos / 1e9) + " in the gate, warm-up included";
    out.println(
        "Time      " + (where.contains("emulated") ? "none: the device is emulated" : time));
  }

  private void printLoad(PrintWriter out) {
    LongSummaryStatistics loads = Arrays.stream(load).summaryStatistics();
    out.println("\nLoad per expert (expert:tokens)");
    out.println(
        Text.format(
            "  least %,d, mean %,.1f, most %,d (%.2f times the mean); %,d of %,d unused",
            loads.getMin(),
            loads.getAverage(),
            loads.getMax(),
            loads.getMax() / loads.getAverage(),
            Arrays.stream(load).filter(count -> count == 0).count(),
            load.length));
    out.println(
        IntStream.range(0, load.length)
            .boxed()
            .sorted(Comparator.comparingLong(expert -> -load[expert]))
            .limit(EXPERTS_SHOWN)
            .map(expert -> expert + ":" + load[expert])
            .collect(Collectors.joining("  ", "  busiest  ", "")));
  }
}
