package io.moegating.bench;

/** One implementation, set up for one router and batch size. */
interface Contender extends AutoCloseable {
  /** Handles one of the inputs' batches. */
  void run(int batch) throws Exception;

  /** Throws unless the last run, which was of this batch, gave the right answer. */
  void check(int batch);

  /** The code path that runs. */
  String path();

  @Override
  default void close() {}
}
