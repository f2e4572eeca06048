package io.moegating.formats.internal;

/** Hears how far a long job has come. */
public interface Progress {
  Progress NONE = (label, bytes) -> count -> {};

  Task start(String label, long bytes);

  /** One job, which any thread may advance. */
  interface Task extends AutoCloseable {
    void advance(long bytes);

    @Override
    default void close() {}
  }
}
