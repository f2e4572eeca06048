/** Routes a column of logits on Apache Spark: {@link io.moegating.spark.SparkGate}. */
package io.moegating.spark;
