package io.moegating.cluster.fabric;

import io.moegating.cluster.internal.Units;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A topology's text, taken apart: {@code family:argument,key=value,...}. A key that nothing asked
 * for is an error, since it is usually a misspelt one.
 */
final class Settings {
  static final String ARGUMENT = "";
  private static final Map<String, String> SYNONYMS =
      Map.of(
          "nodes", "servers",
          "hosts", "servers",
          "nodes-per-leaf", "servers-per-leaf",
          "hosts-per-leaf", "servers-per-leaf",
          "gpus-per-node", "gpus",
          "npus", "gpus",
          "leafs", "leaves",
          "downlink", "down",
          "uplink", "up",
          "alpha", "latency");

  private final String text;
  private final String family;
  private final Map<String, String> values = new LinkedHashMap<>();
  private final Set<String> known = new LinkedHashSet<>();

  Settings(String text) {
    this.text = text.strip();
    String[] parts = this.text.split("[:,]", 2);
    family = normal(parts[0]);
    for (String item : parts.length == 1 ? new String[0] : parts[1].split(",", -1)) {
      if (!item.isBlank()) {
        add(item);
      }
    }
  }

  private void add(String item) {
    int equals = item.indexOf('=');
    String written = equals < 0 ? ARGUMENT : normal(item.substring(0, equals));
    String key = SYNONYMS.getOrDefault(written, written);
    if (values.put(key, item.substring(equals + 1).strip()) != null) {
      throw new IllegalArgumentException(
          equals < 0 ? "'" + item + "' is not key=value" : key + " is given twice");
    }
  }

  private static String normal(String word) {
    return word.strip().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  String text() {
    return text;
  }

  /** The text with one value set. The empty key is the argument's. */
  String textWith(String key, String value) {
    Map<String, String> changed = new LinkedHashMap<>(values);
    changed.put(key, value);
    return changed.entrySet().stream()
        .map(item -> (item.getKey().isEmpty() ? "" : item.getKey() + "=") + item.getValue())
        .collect(Collectors.joining(",", family + ":", ""));
  }

  String family() {
    return family;
  }

  /** The one value without a key, such as the 4x4x4 of a torus. */
  Optional<String> argument() {
    known.add(ARGUMENT);
    return Optional.ofNullable(values.get(ARGUMENT));
  }

  boolean has(String key) {
    known.add(key);
    return values.containsKey(key);
  }

  <T> Optional<T> get(String key, Function<String, T> parser) {
    known.add(key);
    try {
      return Optional.ofNullable(values.get(key)).map(parser);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(key + ": " + e.getMessage(), e);
    }
  }

  int count(String key) {
    return get(key, value -> whole(value, 1))
        .orElseThrow(() -> new IllegalArgumentException("it needs " + key + "=N"));
  }

  int count(String key, int otherwise) {
    return get(key, value -> whole(value, 1)).orElse(otherwise);
  }

  double rate(String key, double otherwise) {
    return get(key, Units::parseRate).orElse(otherwise);
  }

  double seconds(String key, double otherwise) {
    return get(key, Units::parseSeconds).orElse(otherwise);
  }

  boolean flag(String key, boolean otherwise) {
    return get(key, Settings::yesOrNo).orElse(otherwise);
  }

  static int whole(String value, int least) {
    int number = value.matches("\\d{1,9}") ? Integer.parseInt(value) : -1;
    if (number < least || number > Topology.MAX_NODES) {
      throw new IllegalArgumentException(
          "'" + value + "' is not a whole number from " + least + " to " + Topology.MAX_NODES);
    }
    return number;
  }

  /** A number of nodes, refused before anything that large is built. */
  static int product(int... factors) {
    long product = 1;
    for (int factor : factors) {
      product *= factor;
      if (product > Topology.MAX_NODES) {
        throw new IllegalArgumentException(
            "it is over the limit of " + Topology.MAX_NODES + " nodes");
      }
    }
    return (int) product;
  }

  private static boolean yesOrNo(String value) {
    return switch (normal(value)) {
      case "yes", "true", "on", "1" -> true;
      case "no", "false", "off", "0" -> false;
      default -> throw new IllegalArgumentException("'" + value + "' is not yes or no");
    };
  }

  /** Refuses what was given and never asked for. */
  void finish() {
    for (String key : values.keySet()) {
      if (!known.contains(key)) {
        known.remove(ARGUMENT);
        throw new IllegalArgumentException(
            (key.isEmpty() ? "'" + values.get(key) + "' is not key=value" : "unknown key " + key)
                + "; the keys are "
                + String.join(", ", known));
      }
    }
  }
}
