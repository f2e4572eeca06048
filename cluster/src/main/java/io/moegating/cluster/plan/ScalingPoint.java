package io.moegating.cluster.plan;

import java.util.OptionalDouble;

/**
 * The same tokens on some number of chips.
 *
 * @param plan the best plan there
 * @param idOrder the best with the experts in id order
 * @param efficiency a chip's tokens a second, over the best with this many chips or fewer, so at
 *     most 1; empty if the plan does not fit. The fewest chips that fit would be a flattering base,
 *     since they may need a pipeline that more chips can do without
 */
public record ScalingPoint(ClusterPlan plan, ClusterPlan idOrder, OptionalDouble efficiency) {}
