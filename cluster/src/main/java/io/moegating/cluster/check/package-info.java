/** Whether a real cluster's network delivers what it should. */
package io.moegating.cluster.check;
