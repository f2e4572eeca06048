package io.moegating.cluster.plan;

import java.util.OptionalDouble;

/**
 * The same tokens on some number of chips.
 *
 * @param plan the best plan there
 * @param idOrder the best with the experts in id order
 * @param efficiency the speed-up over the fewest chips that fit, divided by the growth in chips;
 *     empty if the plan does not fit
 */
public record ScalingPoint(ClusterPlan plan, ClusterPlan idOrder, OptionalDouble efficiency) {}
