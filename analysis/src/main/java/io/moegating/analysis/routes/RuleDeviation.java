package io.moegating.analysis.routes;

import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.ScoreFunction;
import io.moegating.formats.internal.Text;
import io.moegating.formats.internal.routing.Layer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One way in which an engine may stray from a model's rules. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record RuleDeviation(
    String change, GateSpec spec, float @Nullable [] bias, UnaryOperator<float[]> logits) {
  static final String ROUNDED = "rounded to bfloat16";
  private static final UnaryOperator<float[]> UNCHANGED = UnaryOperator.identity();

  static RuleDeviation none(Source logits, Layer layer) {
    return new RuleDeviation(
        "", Objects.requireNonNull(logits.spec()), logits.biasOf(layer), UNCHANGED);
  }

  /** The likelier ones come first. */
  static List<RuleDeviation> all(Source logits, Layer layer) {
    GateSpec spec = Objects.requireNonNull(logits.spec());
    float[] bias = logits.biasOf(layer);
    List<RuleDeviation> all = new ArrayList<>();
    if (bias != null) {
      all.add(new RuleDeviation("it had no bias", spec, null, UNCHANGED));
      all.add(new RuleDeviation("its bias were " + ROUNDED, spec, Bfloat16.round(bias), UNCHANGED));
      all.add(
          new RuleDeviation(
              "it added the bias to the logits, and not to the scores",
              spec,
              null,
              row -> plus(row, bias)));
      addNeighbours(logits, layer, all);
    }
    all.add(new RuleDeviation("its logits were " + ROUNDED, spec, bias, Bfloat16::round));
    if (spec.groups() > 1) {
      all.add(
          new RuleDeviation(
              "it had no groups",
              spec.toBuilder().groups(1, 1, GroupScore.MAX).build(),
              bias,
              UNCHANGED));
      GroupScore other = spec.groupScore() == GroupScore.MAX ? GroupScore.TOP2SUM : GroupScore.MAX;
      if (spec.experts() > spec.groups()) {
        GateSpec rated = spec.toBuilder().groups(spec.groups(), spec.groupsKept(), other).build();
        all.add(
            new RuleDeviation("it rated groups by " + Text.name(other), rated, bias, UNCHANGED));
      }
      addOtherGroupsKept(spec, bias, all);
    }
    for (ScoreFunction score : ScoreFunction.values()) {
      if (score != spec.score()) {
        all.add(
            new RuleDeviation(
                "it scored by " + Text.name(score),
                spec.toBuilder().score(score).build(),
                bias,
                UNCHANGED));
      }
    }
    return all;
  }

  /** One group fewer or more. To keep all of them is to have no groups. */
  private static void addOtherGroupsKept(
      GateSpec spec, float @Nullable [] bias, List<RuleDeviation> all) {
    int groupSize = spec.experts() / spec.groups();
    for (int kept : new int[] {spec.groupsKept() - 1, spec.groupsKept() + 1}) {
      boolean canBeRated = spec.groupScore() == GroupScore.MAX || groupSize > 1;
      if (kept * groupSize >= spec.k() && kept < spec.groups() && canBeRated) {
        GateSpec changed = spec.toBuilder().groups(spec.groups(), kept, spec.groupScore()).build();
        all.add(
            new RuleDeviation("it kept " + Text.count(kept, "group"), changed, bias, UNCHANGED));
      }
    }
  }

  private static void addNeighbours(Source logits, Layer layer, List<RuleDeviation> all) {
    int place = logits.layers().indexOf(layer);
    for (int near : new int[] {place - 1, place + 1}) {
      if (near >= 0 && near < logits.layers().size()) {
        String change = "it had the bias of the layer " + (near < place ? "before" : "after");
        RuleDeviation own = none(logits, logits.layers().get(near));
        all.add(new RuleDeviation(change, own.spec, own.bias, UNCHANGED));
      }
    }
  }

  private static float[] plus(float[] row, float[] bias) {
    float[] sums = new float[row.length];
    for (int expert = 0; expert < row.length; expert++) {
      sums[expert] = row[expert] + bias[expert];
    }
    return sums;
  }
}
