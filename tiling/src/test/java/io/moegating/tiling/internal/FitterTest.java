package io.moegating.tiling.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.tiling.CostTerm;
import io.moegating.tiling.Hardware;
import io.moegating.tiling.Measurement;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FitterTest {
  private static final Hardware NOMINAL = Hardware.host().toBuilder().cores(8).build();
  private static final Hardware TRUTH =
      NOMINAL.toBuilder()
          .coefficient(CostTerm.SCAN, 3)
          .coefficient(CostTerm.SORT, 0.4)
          .coefficient(CostTerm.SCORE, 2)
          .coefficient(CostTerm.LAUNCH, 5)
          .build();

  @Test
  void learnsAMachineFromNoisyRunsWithOutliers() {
    Random random = new Random(1);
    List<Measurement> runs = new ArrayList<>();
    for (int run = 0; run < 200; run++) {
      ExplainedPlan plan = randomPlan(random);
      double noise = run % 20 == 0 ? 4 : 1 + 0.02 * random.nextGaussian();
      runs.add(new Measurement(plan, plan.secondsOn(TRUTH) * noise));
    }
    Hardware fitted = NOMINAL.refit(runs);

    assertEquals(200, fitted.measurements());
    double before = 0;
    double after = 0;
    for (int unseen = 0; unseen < 100; unseen++) {
      ExplainedPlan plan = randomPlan(random);
      before += Math.abs(plan.secondsOn(NOMINAL) / plan.secondsOn(TRUTH) - 1) / 100;
      after += Math.abs(plan.secondsOn(fitted) / plan.secondsOn(TRUTH) - 1) / 100;
    }
    assertTrue(before > 0.3 && after < 0.03, before + " became " + after);
  }

  @Test
  void keepsACoefficientThatNoRunDependsOn() {
    ExplainedPlan plan = ExplainedPlan.best(new Problem(NOMINAL, Shapes.softmax(128, 8)), 100);
    Hardware fitted = NOMINAL.refit(List.of(new Measurement(plan, 2 * plan.secondsOn(NOMINAL))));
    assertEquals(1, fitted.coefficient(CostTerm.GROUP));
    assertEquals(2, plan.secondsOn(fitted) / plan.secondsOn(NOMINAL), 0.05);
  }

  @Test
  void refusesRunsOfAnotherKindOfDevice() {
    List<Measurement> runs = List.of(new Measurement(randomPlan(new Random(1)), 1));
    assertThrows(IllegalArgumentException.class, () -> Hardware.named("h100").refit(runs));
  }

  private static ExplainedPlan randomPlan(Random random) {
    return ExplainedPlan.best(
        new Problem(NOMINAL, Shapes.random(random)), Shapes.size(random, 9999));
  }
}
