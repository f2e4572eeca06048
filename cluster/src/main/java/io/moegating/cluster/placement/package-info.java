/**
 * Which devices hold which experts. Start at {@link
 * io.moegating.cluster.placement.PlacementPlanner}; docs/placement.md is the manual.
 */
package io.moegating.cluster.placement;
