package io.moegating.cluster.check.internal;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The "Using devices" list of nccl-tests, which may be absent or shortened. */
final class RankList {
  private static final Pattern RANK =
      Pattern.compile(
          "Rank\\s+(?<rank>\\d{1,7})\\s+(?:Group\\s+(?<group>\\d+)\\s+)?Pid\\s+\\d+\\s+on\\s+"
              + "(?<host>\\S+)\\s+device\\s+(?<device>\\d+\\s+\\[[^\\]]*\\])\\s*(?<model>.*)");

  private final TreeSet<Integer> ranks = new TreeSet<>();
  private final Map<String, Set<String>> devicesByHost = new HashMap<>();
  private final Set<String> models = new TreeSet<>();
  private boolean isSplit;

  void accept(String line) {
    Matcher rank = RANK.matcher(line);
    if (rank.find()) {
      ranks.add(Integer.valueOf(rank.group("rank")));
      devicesByHost
          .computeIfAbsent(rank.group("host"), host -> new HashSet<>())
          .add(rank.group("device"));
      models.add(rank.group("model"));
      isSplit |= rank.group("group") != null && !rank.group("group").equals("0");
    }
  }

  /** The fewest ranks that the run can have had. */
  int atLeast() {
    return ranks.isEmpty() ? 0 : ranks.last() + 1;
  }

  /** Whether no rank up to the last one listed is left out. */
  boolean hasNoGaps() {
    return !ranks.isEmpty() && ranks.size() == atLeast();
  }

  /** Whether the ranks formed several groups, whose figures the table averages. */
  boolean isSplit() {
    return isSplit;
  }

  /** Null unless every host has as many GPUs, and every rank one of its own. */
  @Nullable Shape shape() {
    int hosts = devicesByHost.size();
    boolean isEven =
        hasNoGaps()
            && devicesByHost.values().stream()
                .allMatch(devices -> devices.size() * hosts == ranks.size());
    return isEven ? new Shape(hosts, ranks.size() / hosts) : null;
  }

  Set<String> models() {
    return models;
  }
}
