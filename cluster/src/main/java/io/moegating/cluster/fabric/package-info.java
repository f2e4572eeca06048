/** Networks, and what traffic costs on them. */
package io.moegating.cluster.fabric;
