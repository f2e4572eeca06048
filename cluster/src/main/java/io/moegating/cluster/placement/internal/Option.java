package io.moegating.cluster.placement.internal;

import io.moegating.cluster.placement.PlacementPlan.Action;
import java.util.function.Supplier;

/** One thing that could be done with a layer. Its slots are only worked out if it is chosen. */
public record Option(Action action, int copies, double peak, Supplier<int[]> slots) {}
