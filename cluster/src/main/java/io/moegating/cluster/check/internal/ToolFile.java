package io.moegating.cluster.check.internal;

import io.moegating.formats.FileException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * All that one file holds. Every reader sees every line, so neither the file's name nor its prompts
 * matter, and it may hold the outputs of several tools.
 *
 * @param nodes their names are empty unless the file's lines are labelled
 */
record ToolFile(Path path, List<Node> nodes, List<Run> runs) {
  /** What pdsh, clush or srun puts before each line from a host. */
  private static final Pattern LABELLED = Pattern.compile("([\\w.-]++):\\s*+(.*)");

  private record HostReaders(IbstatReader ibstat, TopoReader topo) {
    HostReaders(Path file) {
      this(new IbstatReader(file), new TopoReader(file));
    }
  }

  static ToolFile read(Path path) throws FileException {
    try (InputStream in = Files.newInputStream(path)) {
      return read(path, new LineReader(in));
    } catch (IOException e) {
      throw new FileException(path, e);
    }
  }

  private static ToolFile read(Path path, LineReader lines) throws IOException {
    NcclReader nccl = new NcclReader(path);
    HcclReader hccl = new HcclReader(path);
    Map<String, HostReaders> byHost = new LinkedHashMap<>();
    int number = 0;
    for (String line = lines.next(); line != null; line = lines.next()) {
      number++;
      if (!line.isEmpty()) {
        nccl.accept(line, number);
        hccl.accept(line, number);
        passToHost(line, byHost, path);
      }
    }
    List<Node> nodes = new ArrayList<>();
    for (Map.Entry<String, HostReaders> host : byHost.entrySet()) {
      HostReaders readers = host.getValue();
      nodes.add(new Node(host.getKey(), readers.ibstat().finish(), readers.topo().finish()));
    }
    List<Run> runs = new ArrayList<>(nccl.finish());
    runs.addAll(hccl.finish());
    return new ToolFile(path, nodes, runs);
  }

  /** "State: Active" looks labelled too, so a label counts once an output has started under it. */
  private static void passToHost(String line, Map<String, HostReaders> byHost, Path path)
      throws FileException {
    Matcher labelled = LABELLED.matcher(line);
    boolean hasLabel =
        labelled.matches()
            && (byHost.containsKey(labelled.group(1)) || startsOutput(labelled.group(2)));
    String host = hasLabel ? labelled.group(1) : "";
    String text = hasLabel ? labelled.group(2) : line;
    if (startsOutput(text)) {
      byHost.computeIfAbsent(host, name -> new HostReaders(path));
    }
    HostReaders readers = byHost.get(host);
    if (readers != null) {
      readers.ibstat().accept(text);
      readers.topo().accept(text);
    }
  }

  private static boolean startsOutput(String line) {
    return IbstatReader.startsAt(line) || TopoReader.startsAt(line);
  }

  boolean isRecognised() {
    return !nodes.isEmpty() || !runs.isEmpty();
  }
}
