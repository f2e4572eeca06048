package io.moegating.cluster.plan;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The keys of a model's config, wherever they are nested. The innermost wins. */
final class ConfigKeys {
  private static final List<String> NESTS =
      List.of(
          "thinker_config",
          "text_config",
          "llm_config",
          "language_config",
          "ffn_config",
          "attn_config");

  /** Far above any real width, and small enough that no product of widths overflows. */
  private static final int MAX_SIZE = 1 << 22;

  private final Map<String, JsonNode> values = new HashMap<>();

  ConfigKeys(JsonNode config) {
    gather(config);
  }

  private void gather(JsonNode object) {
    object.properties().stream()
        .filter(field -> !field.getValue().isNull())
        .forEach(field -> values.put(field.getKey(), field.getValue()));
    NESTS.stream().map(object::path).filter(JsonNode::isObject).forEach(this::gather);
  }

  /** The first of some names that has a value above 0. Of a list for each layer, the first. */
  Optional<Long> size(String... names) {
    for (String name : names) {
      JsonNode value = values.get(name);
      if (value != null) {
        long size = checked(name, value.isArray() ? value.path(0) : value);
        if (size > 0) {
          return Optional.of(size);
        }
      }
    }
    return Optional.empty();
  }

  private static long checked(String name, JsonNode value) {
    if (!value.canConvertToExactIntegral() || Math.abs(value.doubleValue()) > MAX_SIZE) {
      throw new IllegalArgumentException(name + " must be a whole number up to " + MAX_SIZE);
    }
    return value.longValue();
  }

  long requiredSize(String... names) {
    return size(names)
        .orElseThrow(() -> new IllegalArgumentException("it lacks " + String.join(" or ", names)));
  }

  /** The value, or a missing node. */
  JsonNode get(String name) {
    return values.getOrDefault(name, MissingNode.getInstance());
  }
}
