package io.moegating.formats.internal.routing;

import org.jspecify.annotations.Nullable;

/**
 * What the user has said about a dump; a null is left to the reader. {@code experts} is 0 if it is
 * not known, and a negative {@code layerAxis} counts from the last axis.
 */
public record Selection(
    Dump.@Nullable Kind kind, @Nullable String tensor, @Nullable Integer layerAxis, int experts) {
  /** As a layer axis: there is none, so three axes are [batch, tokens, columns]. */
  public static final int NO_AXIS = Integer.MIN_VALUE;
}
