package io.moegating.spark;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.TaskContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.util.TaskCompletionListener;

/**
 * Stops one task of a job for good at the worst moment: its rows are in the output, and the driver
 * has not heard so. It is the second writing task of whichever executor gets that far first.
 */
public final class HoldOneTask implements SparkPlugin {
  /** Names a file, in which the held task leaves a line: its process, stage and partition. */
  static final String NOTE_SETTING = "spark.moe.test.held";

  @Override
  public DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new Holder();
  }

  private static final class Holder implements ExecutorPlugin, TaskCompletionListener {
    private final AtomicInteger writingTasks = new AtomicInteger();
    private Path note;

    @Override
    public void init(PluginContext context, Map<String, String> extra) {
      note = Path.of(context.conf().get(NOTE_SETTING));
    }

    @Override
    public void onTaskStart() {
      TaskContext.get().addTaskCompletionListener(this);
    }

    @Override
    public void onTaskCompletion(TaskContext task) {
      boolean wrote = task.taskMetrics().outputMetrics().recordsWritten() > 0;
      if (wrote && writingTasks.incrementAndGet() == 2 && isFirstToLeaveNote(task)) {
        new Semaphore(0).acquireUninterruptibly();
      }
    }

    private boolean isFirstToLeaveNote(TaskContext task) {
      long process = ProcessHandle.current().pid();
      try {
        Files.createFile(note);
        Files.writeString(note, process + " " + task.stageId() + " " + task.partitionId() + "\n");
        return true;
      } catch (FileAlreadyExistsException anotherWasFirst) {
        return false;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
