package io.moegating.cli;

import io.moegating.formats.internal.Progress;
import java.io.Console;
import java.io.PrintWriter;
import java.util.Optional;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;

/** A bar for each long job, wiped when the job ends. */
final class TerminalProgress implements Progress {
  private static final long LEAST_BYTES = 16 << 20;
  private static final int WIDTH = 78;
  private static final int REDRAW_MILLIS = 200;

  private final PrintWriter terminal;

  TerminalProgress(PrintWriter terminal) {
    this.terminal = terminal;
  }

  static Progress ifOnTerminal(PrintWriter err) {
    return isTerminal() ? new TerminalProgress(err) : Progress.NONE;
  }

  /** Java 22 to 24 have a console even in a pipe, and a new method to tell. */
  private static boolean isTerminal() {
    Optional<Console> console = Optional.ofNullable(System.console());
    try {
      return console.isPresent()
          && (boolean) Console.class.getMethod("isTerminal").invoke(console.get());
    } catch (ReflectiveOperationException beforeJava22) {
      return true;
    }
  }

  @Override
  public Task start(String label, long bytes) {
    return bytes < LEAST_BYTES ? Progress.NONE.start(label, bytes) : new Bar(label, bytes);
  }

  private final class Bar implements Task {
    private final ProgressBar bar;
    private boolean isWiped;

    Bar(String label, long bytes) {
      bar =
          new ProgressBarBuilder()
              .setTaskName(label)
              .setInitialMax(bytes)
              .setUnit(" MB", 1_000_000)
              .setStyle(ProgressBarStyle.ASCII)
              .setUpdateIntervalMillis(REDRAW_MILLIS)
              .setConsumer(new DelegatingProgressBarConsumer(this::draw, WIDTH))
              .build();
    }

    @Override
    public void advance(long bytes) {
      bar.stepBy(bytes);
    }

    @Override
    public void close() {
      bar.close();
      synchronized (this) {
        draw(" ".repeat(WIDTH) + "\r");
        isWiped = true;
      }
    }

    /** The library draws from a thread of its own, at times after the bar is closed. */
    private synchronized void draw(String line) {
      if (!isWiped) {
        terminal.print("\r" + line);
        terminal.flush();
      }
    }
  }
}
