/**
 * What follows the gate when serving: small steps over a {@link io.moegating.Routing} that compose.
 *
 * <p>A <i>choice</i> is one cell of a routing, numbered token x k + rank. An id of -1 means that
 * there is no choice. Every step gives the same bits on every run, fills the caller's memory and
 * allocates nothing once warm.
 */
package io.moegating.dispatch;
