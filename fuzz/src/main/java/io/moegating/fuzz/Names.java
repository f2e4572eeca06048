package io.moegating.fuzz;

import io.moegating.cluster.check.FabricCheck;
import io.moegating.formats.internal.routing.Place;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What is read from the names of files: a tensor after a colon, and which node a log is of. */
final class Names {
  /** What every file system allows, whatever the locale. */
  private static final String FILE_NAME = "(?!\\.\\.?$)[ -~&&[^/]]{1,100}";

  private static final int MOST_FILES = 6;
  private static final List<Path> LOGS =
      List.of(
          Samples.file("examples/two-nodes/node-a/ibstat.txt"),
          Samples.file("examples/two-nodes/node-a/topo.txt"));

  private Names() {}

  /** Each line names a file, which gets the output of ibstat or of nvidia-smi in turn. */
  static void ofFiles(Input input) throws IOException {
    List<String> names =
        input
            .text()
            .lines()
            .filter(line -> line.matches(FILE_NAME))
            .distinct()
            .limit(MOST_FILES)
            .toList();
    Path folder = input.emptyFolder();
    for (int index = 0; index < names.size(); index++) {
      Files.copy(LOGS.get(index % LOGS.size()), folder.resolve(names.get(index)));
      Place.parse(folder.resolve(names.get(index)).toString() + ":" + names.get(0));
    }
    new FabricCheck().read(folder).run();
  }
}
