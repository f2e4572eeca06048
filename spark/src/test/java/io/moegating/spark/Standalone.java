package io.moegating.spark;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.launcher.JavaModuleOptions;

/**
 * A Spark master and two workers, each a process, on free ports of the loopback address. None has
 * the library on its class path: it comes only with a submitted jar.
 */
final class Standalone implements AutoCloseable {
  /** Only a hang should reach it. */
  static final Duration PATIENCE = Duration.ofMinutes(8);

  private static final String LOOPBACK = "127.0.0.1";
  private static final String QUICK_START =
      "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
          + " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
          + " -Dlog4j2.configurationFile=org/apache/spark/log4j2-defaults.properties";
  private static final Path TEST_CLASSES = Path.of("target/test-classes").toAbsolutePath();

  private final Path folder;
  private final Path home;
  private final List<Process> processes = new ArrayList<>();

  /** The processes start in {@code folder}, and leave their logs there. */
  Standalone(Path folder) throws IOException {
    this.folder = folder;
    home = folder.resolve("spark-home");
    Path jars = Files.createDirectories(home.resolve("jars"));
    Files.createFile(home.resolve("RELEASE"));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      Path jar = Path.of(entry);
      String name = jar.getFileName().toString();
      if (name.endsWith(".jar") && !name.matches("(moe|javacpp|picocli).*")) {
        Files.createSymbolicLink(jars.resolve(name), jar);
      }
    }
  }

  /** Returns the master's URL. The workers register in their own time. */
  String start() throws IOException, InterruptedException {
    List<String> ports = List.of("--host", LOOPBACK, "--port", "0", "--webui-port", "0");
    Process master = launch("master", "org.apache.spark.deploy.master.Master", ports);
    String url =
        await(master, log("master"), "Starting Spark master at (spark://\\S+)\\s").group(1);
    for (String name : List.of("worker-1", "worker-2")) {
      List<String> args = new ArrayList<>(ports);
      args.addAll(
          List.of("--cores", "1", "--memory", "512m", "--work-dir", folder + "/" + name, url));
      launch(name, "org.apache.spark.deploy.worker.Worker", args);
    }
    return url;
  }

  /** Does what the spark-submit script does, with the settings in place of spark-defaults.conf. */
  Process submit(Map<String, String> settings, List<String> args) throws IOException {
    List<String> all = new ArrayList<>();
    Map<String, String> cluster =
        Map.of(
            "spark.ui.enabled",
            "false",
            "spark.driver.host",
            LOOPBACK,
            "spark.executor.memory",
            "512m",
            "spark.executor.extraJavaOptions",
            QUICK_START,
            "spark.executor.extraClassPath",
            TEST_CLASSES.toString(),
            // No task starts until both workers have an executor.
            "spark.cores.max",
            "2",
            "spark.scheduler.minRegisteredResourcesRatio",
            "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime",
            PATIENCE.toSeconds() + "s");
    for (Map<String, String> some : List.of(cluster, settings)) {
      some.forEach((key, value) -> all.addAll(List.of("--conf", key + "=" + value)));
    }
    all.addAll(args);
    return launch("driver", "org.apache.spark.deploy.SparkSubmit", all);
  }

  Path log(String process) {
    return folder.resolve(process + ".log");
  }

  Stream<ProcessHandle> executors() {
    return processes.stream().flatMap(Process::children);
  }

  /** Waits for some text in a file, for as long as the process that should cause it lives. */
  Matcher await(Process cause, Path file, String pattern) throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (cause.isAlive() && Instant.now().isBefore(deadline)) {
      Matcher found =
          Pattern.compile(pattern).matcher(Files.exists(file) ? Files.readString(file) : "");
      if (found.find()) {
        return found;
      }
      Thread.sleep(50);
    }
    throw new AssertionError(file + " never had " + pattern + "; see the logs in " + folder);
  }

  private Process launch(String name, String mainClass, List<String> args) throws IOException {
    String javaHome = System.getProperty("java.home");
    List<String> command = new ArrayList<>(List.of(javaHome + "/bin/java", "-Xmx512m"));
    command.addAll(List.of(JavaModuleOptions.defaultModuleOptionArray()));
    command.addAll(List.of(QUICK_START.split(" ", -1)));
    command.add("-Dspark.master.rest.enabled=false");
    command.addAll(List.of("-cp", home + "/jars/*" + File.pathSeparator + TEST_CLASSES));
    command.addAll(List.of(Tethered.class.getName(), mainClass));
    command.addAll(args);
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log(name).toFile());
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(key -> key.matches("(SPARK|HADOOP|YARN)_.*"));
    environment.put("JAVA_HOME", javaHome);
    environment.put("SPARK_HOME", home.toString());
    environment.put("SPARK_SCALA_VERSION", "2.13");
    environment.put("SPARK_LOCAL_IP", LOOPBACK); // The web pages bind to it too.
    environment.put("SPARK_LOCAL_HOSTNAME", LOOPBACK);
    environment.put("SPARK_LOCAL_DIRS", folder.resolve("scratch").toString());
    Process process = builder.start();
    processes.add(process);
    return process;
  }

  /** The master goes first, so that it orders no new executor. */
  @Override
  public void close() {
    for (Process process : processes) {
      List<ProcessHandle> children = process.descendants().toList();
      children.forEach(ProcessHandle::destroyForcibly);
      children.forEach(child -> child.onExit().join());
      process.destroyForcibly().onExit().join();
    }
  }
}
