package io.moegating.spark;

import org.apache.spark.sql.SparkSession;

/** The one session of all tests. Spark stops it when the JVM ends. */
final class LocalSpark {
  static final SparkSession SESSION =
      SparkSession.builder()
          .master("local[2,2]") // two threads, and two attempts at each task
          .config("spark.driver.host", "127.0.0.1")
          .config("spark.driver.bindAddress", "127.0.0.1")
          .config("spark.ui.enabled", false)
          .config("spark.sql.warehouse.dir", "target/warehouse")
          // Compiling a query takes longer than interpreting these few rows.
          .config("spark.sql.codegen.wholeStage", false)
          .config("spark.sql.codegen.factoryMode", "NO_CODEGEN")
          .getOrCreate();

  private LocalSpark() {}
}
