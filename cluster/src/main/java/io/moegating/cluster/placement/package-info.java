/** Which devices hold which experts. */
package io.moegating.cluster.placement;
