/** A whole model on a cluster, and what its routing is predicted to cost. */
package io.moegating.cluster.plan;
