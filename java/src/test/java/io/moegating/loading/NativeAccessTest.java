package io.moegating.loading;

import static io.moegating.loading.Jvms.JAVACPP;
import static io.moegating.loading.Jvms.LIBRARY;
import static io.moegating.loading.Jvms.PROGRAM;
import static io.moegating.loading.Jvms.TILING;
import static io.moegating.loading.Jvms.joined;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.moegating.Subprocess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** --illegal-native-access=deny, on this JDK if it has the flag, or else on JAVA25_HOME's. */
class NativeAccessTest {
  enum Layout {
    CLASS_PATH("ALL-UNNAMED"),
    MODULE_PATH("io.moegating,org.bytedeco.javacpp");

    final String remedy;

    Layout(String modules) {
      remedy = "--enable-native-access=" + modules;
    }
  }

  @ParameterizedTest
  @EnumSource
  void whenDeniedItFallsBackAndItsRemedyWorks(Layout layout) throws Exception {
    Jvms.assumeKernel();
    Jvms.assertFellBack(runDenied(layout), "Illegal native access", layout.remedy);

    String output = runDenied(layout, layout.remedy);
    Jvms.assertNative(output);
    assertFalse(output.contains("WARNING"), output);
  }

  private static String runDenied(Layout layout, String... options) throws Exception {
    List<String> command = new ArrayList<>(List.of(newJava(), "--illegal-native-access=deny"));
    command.addAll(List.of(options));
    if (layout == Layout.MODULE_PATH) {
      command.addAll(List.of("-p", joined(LIBRARY, TILING, JAVACPP), "--add-modules=io.moegating"));
      command.addAll(List.of("-cp", joined(PROGRAM)));
    } else {
      command.addAll(List.of("-cp", joined(PROGRAM, LIBRARY, TILING, JAVACPP)));
    }
    command.add(Routes.class.getName());
    return Subprocess.run(command, new byte[0]);
  }

  private static String newJava() {
    if (Runtime.version().feature() >= 24) {
      return Jvms.JAVA;
    }
    String home = System.getenv().getOrDefault("JAVA25_HOME", "");
    assumeTrue(!home.isEmpty(), "JAVA25_HOME is not set");
    return Path.of(home, "bin", "java").toString();
  }
}
