package io.moegating.cluster.check.internal;

import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What NCCL says of itself with NCCL_DEBUG=INFO. Without those lines nothing here is set. */
final class NcclSetup {
  private static final Pattern VERSION = Pattern.compile("[NR]CCL version\\s*:?\\s*(\\d[\\w.+-]*)");
  private static final Pattern NETWORK = Pattern.compile("INFO Using network (.+)");
  private static final Pattern PORT = Pattern.compile("\\[\\d+\\]([\\w.-]+):\\d+/");
  private static final Pattern NO_PLUGIN =
      Pattern.compile(
          "NET/Plugin ?:.*(No plugin found|Could not find|Using internal|load returned)");
  private static final Pattern NO_SHARP =
      Pattern.compile("Failed to find ncclCollNetPlugin|\\b0 collnet channels");
  private static final Pattern SHARP = Pattern.compile("Loaded coll(net)? plugin SHARP");

  /** The networks that NCCL has without a plugin. */
  private static final Set<String> BUILT_IN = Set.of("IB", "Socket");

  /** More than one only where the nodes disagree. */
  final Set<String> networks = new TreeSet<>();

  final Set<String> adapters = new TreeSet<>(Words.NATURAL_ORDER);
  @Nullable String version;
  private boolean missedPlugin;
  private boolean missedSharp;
  private boolean loadedSharp;
  private boolean crossedHostMemory;
  private boolean usedGpuDirect;

  void accept(String line) {
    Matcher match = VERSION.matcher(line);
    if (line.contains("CCL version") && match.find()) {
      version = match.group(1);
    } else if (line.contains("Using network") && match.usePattern(NETWORK).find()) {
      networks.add(match.group(1));
    } else if (line.contains("NET/IB : Using")) {
      match.usePattern(PORT).results().forEach(port -> adapters.add(port.group(1)));
    } else if (line.contains(" via NET/")) {
      usedGpuDirect |= line.contains("GDRDMA");
      crossedHostMemory |= !line.contains("GDRDMA");
    } else if (line.contains("NET/Plugin") || line.contains("collnet")) {
      missedPlugin |= NO_PLUGIN.matcher(line).find();
      missedSharp |= NO_SHARP.matcher(line).find();
      loadedSharp |= SHARP.matcher(line).find();
    }
  }

  /** NCCL tries several names, so one that it missed counts only if it then used none. */
  boolean lacksPlugin() {
    return missedPlugin && (networks.isEmpty() || networks.stream().anyMatch(BUILT_IN::contains));
  }

  /**
   * NCCL also tries several versions of the plugin's interface, and reports each that it misses.
   */
  boolean lacksSharp() {
    return !loadedSharp && (missedSharp || lacksPlugin());
  }

  boolean hasSharpPlugin() {
    return loadedSharp;
  }

  boolean usedSockets() {
    return networks.contains("Socket");
  }

  boolean lacksGpuDirect() {
    return crossedHostMemory && !usedGpuDirect && !usedSockets();
  }
}
