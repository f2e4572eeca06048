/** Schedules of collectives, solved ahead of time. */
package io.moegating.cluster.schedule;
