/** The searches behind the placement planner, and the reader of loads. Not API. */
package io.moegating.cluster.placement.internal;
