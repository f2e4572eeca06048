package io.moegating.cluster.check.internal;

import io.moegating.formats.FileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the runs of nccl-tests or rccl-tests in one log. */
final class NcclReader {
  private static final Pattern PROGRAM =
      Pattern.compile("Collective test (starting|concluded): (\\S+)");
  private static final Pattern FAILURE =
      Pattern.compile("Test (NCCL |CUDA |HIP )?failure \\w+\\.cu.*");
  private static final Pattern MAX_BYTES = Pattern.compile("maxBytes (\\d{1,15})");
  private static final Pattern FOOTER = Pattern.compile("Out of bounds values\\s*:\\s*(\\d+)");

  /** What pdsh or srun puts before each line. */
  private static final Pattern LABEL = Pattern.compile("^[\\w.-]++:\\s++");

  /** NCCL writes its own lines at any moment, also between the start of a row and its figures. */
  private static final Pattern MESSAGE =
      Pattern.compile("(?:[A-Za-z][\\w.-]{0,63}+)?:\\d++:\\d++ \\[\\d++\\] ");

  private final Path file;
  private final List<Run> runs = new ArrayList<>();
  private Run run = new Run(Run.NCCL);
  private NcclTable table = new NcclTable();
  private String startOfRow = "";
  private boolean hasStarted;

  NcclReader(Path file) {
    this.file = file;
  }

  void accept(String labelled, int number) throws FileException {
    String line = LABEL.matcher(labelled).replaceFirst("");
    if (line.contains("NCCL INFO") || line.contains("NCCL WARN")) {
      acceptMessage(line, number);
    } else if (line.startsWith("#")) {
      acceptComment(line);
    } else if (line.contains("CCL version")) {
      run.setup.accept(line);
    } else if (line.contains("failure")) {
      Matcher failure = FAILURE.matcher(line);
      if (run.failure == null && failure.find()) {
        run.failure = failure.group();
      }
    } else if (!line.isEmpty()) {
      acceptRow(line, number);
    }
  }

  private void acceptMessage(String line, int number) throws FileException {
    run.setup.accept(line);
    Matcher message = MESSAGE.matcher(line);
    if (Character.isDigit(line.charAt(0)) && message.find()) {
      String before = line.substring(0, message.start()).strip();
      if (before.contains(" ")) {
        acceptRow(before, number);
      }
    }
  }

  private void acceptRow(String line, int number) throws FileException {
    if (NcclTable.startsRow(line)) {
      if (run.hasEnded) {
        endRun();
      }
      dropUnfinishedRow();
      table.rowStartsAt(number);
    } else if (startOfRow.isEmpty() || !Character.isDigit(line.charAt(0))) {
      return;
    }
    String row = startOfRow + " " + line;
    startOfRow = table.read(row, run) ? "" : row.substring(0, Math.min(row.length(), 256));
  }

  private void dropUnfinishedRow() {
    if (!startOfRow.isEmpty()) {
      table.countBrokenRow();
      startOfRow = "";
    }
  }

  private void acceptComment(String line) throws FileException {
    Matcher program = PROGRAM.matcher(line);
    Matcher footer = FOOTER.matcher(line);
    if (program.find()) {
      if (program.group(1).equals("starting") && hasContent()) {
        endRun();
      }
      run.program = program.group(2);
    } else if (line.contains("nThread") && line.contains("minBytes")) {
      if (hasContent()) {
        endRun();
      }
      hasStarted = true;
      Matcher most = MAX_BYTES.matcher(line);
      run.maxBytes = most.find() ? Long.parseLong(most.group(1)) : 0;
    } else if (NcclTable.isHeader(line)) {
      if (table.hasHeader() || !run.rows.isEmpty()) {
        endRun();
      }
      table.readHeader(line);
    } else if (footer.find()) {
      run.hasEnded = true;
      run.hasWrongValues |= !footer.group(1).equals("0");
    } else if (line.contains("Using devices") && !run.rows.isEmpty()) {
      endRun();
    } else if (line.contains("Rank")) {
      run.ranks.accept(line);
    }
  }

  private boolean hasContent() {
    return hasStarted || table.hasHeader() || !run.rows.isEmpty() || run.failure != null;
  }

  private void endRun() throws FileException {
    dropUnfinishedRow();
    if (run.rows.isEmpty() && run.failure == null) {
      throw new FileException(file, "a run of nccl-tests in it " + table.whyEmpty());
    }
    table.noteBrokenRows(run.notes);
    if (!run.hasEnded && run.failure == null && !run.stopsShort()) {
      run.notes.add("the log stops before the run's last lines, so larger sizes may be missing");
    }
    runs.add(run);
    run = new Run(Run.NCCL);
    table = new NcclTable();
    hasStarted = false;
  }

  List<Run> finish() throws FileException {
    if (hasContent()) {
      endRun();
    }
    return runs;
  }
}
