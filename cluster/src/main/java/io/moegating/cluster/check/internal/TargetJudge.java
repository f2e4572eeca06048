package io.moegating.cluster.check.internal;

import static io.moegating.cluster.check.Finding.Kind.TARGET_MISSED;
import static io.moegating.cluster.check.Finding.Kind.TARGET_UNREACHABLE;

import io.moegating.cluster.check.CheckReport.Ceiling;
import io.moegating.cluster.check.CheckReport.Cluster;
import io.moegating.cluster.check.CheckReport.Measurement;
import io.moegating.cluster.check.CheckReport.Target;
import io.moegating.cluster.fabric.Collective;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Sets targets against the ceilings and the measurements of the whole cluster. */
record TargetJudge(
    Cluster cluster, @Nullable Shape shape, List<Measurement> measurements, Remarks remarks) {
  /** Keeps a target that equals its ceiling from failing on the last bit. */
  private static final double ROUNDING = 1 - 1e-12;

  Target judge(Collective collective, double busbw) {
    List<Measurement> runs = measurements.stream().filter(run -> covers(run, collective)).toList();
    Double measured =
        runs.stream()
            .map(Measurement::busbw)
            .filter(Objects::nonNull)
            .max(Comparator.naturalOrder())
            .orElse(null);
    Algorithm algorithm = algorithm(collective, runs);
    Ceiling ceiling = ceiling(algorithm, collective, cluster.nodeBandwidth());
    if (ceiling == null && measured == null) {
      throw new IllegalArgumentException(
          "the target for " + Request.name(collective) + " cannot be judged: " + whatIsMissing());
    }
    Boolean reachable = null;
    if (ceiling != null) {
      reachable = busbw * ROUNDING <= ceiling.busbw();
    } else if (measured != null && measured >= busbw) {
      reachable = true;
    }
    double factor = shape == null ? 0 : collective.busFactor(shape.ranks());
    Target target =
        new Target(
            collective,
            busbw,
            factor == 0 ? null : busbw / factor,
            ceiling,
            reachable,
            railsNeeded(algorithm, collective, busbw),
            measured);
    remark(target);
    return target;
  }

  private boolean covers(Measurement run, Collective collective) {
    return run.collective() == collective
        && (shape == null
            || (Objects.equals(run.ranks(), shape.ranks())
                && Objects.equals(run.nodes(), shape.nodes())));
  }

  /** The usual one, unless a run has shown that the fastest is at hand. */
  private static Algorithm algorithm(Collective collective, List<Measurement> runs) {
    Algorithm fastest = Algorithm.fastest(collective);
    boolean isAtHand =
        runs.stream()
            .map(Measurement::ceiling)
            .anyMatch(
                ceiling -> ceiling != null && ceiling.algorithm().equalsIgnoreCase(fastest.name()));
    return isAtHand ? fastest : Algorithm.usual(collective);
  }

  private @Nullable Ceiling ceiling(
      Algorithm algorithm, Collective collective, @Nullable Double bandwidth) {
    return shape == null || shape.nodes() == 1 || bandwidth == null
        ? null
        : algorithm.ceiling(collective, shape, bandwidth);
  }

  private @Nullable Long railsNeeded(Algorithm algorithm, Collective collective, double busbw) {
    Double gbps = cluster.railGbps();
    Ceiling ofOne = ceiling(algorithm, collective, gbps == null ? null : gbps / Byte.SIZE);
    return ofOne == null ? null : (long) Math.ceil(busbw * ROUNDING / ofOne.busbw());
  }

  private String whatIsMissing() {
    if (shape == null) {
      return "give --nodes and --gpus-per-node";
    }
    return shape.nodes() == 1
        ? "on one node there is no ceiling, and there is no measurement of it"
        : "give --rails, or the output of ibstat";
  }

  private void remark(Target target) {
    String subject =
        Request.name(target.collective()) + " target of " + Words.figure(target.busbw()) + " GB/s";
    Ceiling ceiling = target.ceiling();
    Double measured = target.measured();
    if (ceiling != null && Objects.equals(target.reachable(), false)) {
      remarks.find(
          TARGET_UNREACHABLE,
          Words.format(
              "the %s is unreachable: the ceiling is %s%s",
              subject, Words.figure(ceiling.busbw()), remedy(target)));
    } else if (measured != null && measured < target.busbw()) {
      remarks.find(
          TARGET_MISSED,
          "the " + subject + " is missed: the best measurement is " + Words.figure(measured));
    } else if (measured == null) {
      remarks.note("the " + subject, "within its ceiling, but not measured on the whole cluster");
    }
  }

  private String remedy(Target target) {
    Collective collective = target.collective();
    Long needed = target.railsNeeded();
    Double gbps = cluster.railGbps();
    String text = "";
    if (needed != null && gbps != null) {
      text =
          Words.format(
              "; it needs %s of %sG at line rate", Words.count(needed, "rail"), Words.figure(gbps));
    }
    if (needed != null && collective == Collective.ALLREDUCE) {
      text += " (" + railsNeeded(Algorithm.RING, collective, target.busbw()) + " by ring)";
    }
    Ceiling fastest = ceiling(Algorithm.fastest(collective), collective, cluster.nodeBandwidth());
    if (fastest != null && target.busbw() * ROUNDING <= fastest.busbw()) {
      String means = collective == Collective.ALLREDUCE ? "SHARP" : "a hierarchical algorithm";
      return text + ", or " + means + ", whose ceiling is " + Words.figure(fastest.busbw());
    }
    return text + ", and no plugin, SHARP or tuning closes the gap";
  }
}
