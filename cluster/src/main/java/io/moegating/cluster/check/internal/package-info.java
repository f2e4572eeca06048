/** The readers of the tools' outputs, and the rules that judge them. Not API. */
package io.moegating.cluster.check.internal;
