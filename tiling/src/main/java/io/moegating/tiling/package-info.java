/**
 * Hardware models, and the plans made for them by {@code MoeGatingTopK.plan}. Planning needs no
 * device.
 */
package io.moegating.tiling;
