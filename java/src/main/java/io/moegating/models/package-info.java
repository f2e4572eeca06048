/** How published models route. Start at {@link io.moegating.models.ModelRouter}. */
package io.moegating.models;
