package io.moegating.cluster.placement;

import static io.moegating.cluster.placement.Limits.refusal;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The lists in placement files: checked as they are read, and written with an item a line. */
final class JsonLists {
  private static final int MAX_QUOTED = 40;

  private JsonLists() {}

  static List<JsonNode> items(JsonNode list, String name) {
    if (!list.isArray() || list.isEmpty()) {
      throw wrong(list, name, "a list that is not empty");
    }
    return list.valueStream().toList();
  }

  static int[] wholes(JsonNode list, String name) {
    return items(list, name).stream().mapToInt(item -> whole(item, "an item of " + name)).toArray();
  }

  static int whole(JsonNode value, String name) {
    if (!value.canConvertToExactIntegral() || !value.canConvertToInt()) {
      throw wrong(value, name, "a whole number");
    }
    return value.intValue();
  }

  static IllegalArgumentException wrong(JsonNode value, String name, String allowed) {
    String text = value.isMissingNode() ? "missing" : value.toString();
    String quoted = text.length() > MAX_QUOTED ? text.substring(0, MAX_QUOTED) + "..." : text;
    return refusal("%s is %s, but must be %s", name, quoted, allowed);
  }

  static String line(int[] numbers) {
    return Arrays.toString(numbers);
  }

  static String lines(Stream<String> items, String indent) {
    String body = items.map(item -> "\n  " + indent + item).collect(Collectors.joining(","));
    return body.isEmpty() ? "[]" : "[" + body + "\n" + indent + "]";
  }
}
