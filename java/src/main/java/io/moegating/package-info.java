/**
 * Picks each token's experts. {@link io.moegating.MoeGatingTopK} is the way in.
 *
 * <p>No argument may be null unless it is marked so.
 */
package io.moegating;
