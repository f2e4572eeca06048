package io.moegating.formats.internal;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.formats.FileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Reads one object of a format of ours. A null counts as absent. A key that nothing asked for is an
 * error, since it is usually a misspelt one.
 */
public final class JsonFields {
  private static final int MAX_QUOTED = 60;

  private final Path file;
  private final JsonNode object;
  private final Set<String> known = new LinkedHashSet<>();
  private final List<String> missing = new ArrayList<>();

  public JsonFields(Path file, JsonNode object) throws FileException {
    if (!object.isObject()) {
      throw new FileException(file, "expected a JSON object, and found " + quote(object));
    }
    this.file = file;
    this.object = object;
  }

  /** A file with no version is taken to be the first. */
  public void checkVersion(int newest) throws FileException {
    long version = whole("version", Integer.MAX_VALUE).orElse(1L);
    if (version < 1 || version > newest) {
      throw new FileException(
          file, "it has format version " + version + ", and this release reads up to " + newest);
    }
  }

  public Optional<String> text(String key) throws FileException {
    Optional<JsonNode> value = get(key);
    if (value.isPresent() && !value.get().isTextual()) {
      throw wrong(key, "text");
    }
    return value.map(JsonNode::textValue);
  }

  public Optional<Double> number(String key) throws FileException {
    Optional<JsonNode> value = get(key);
    if (value.isPresent() && !value.get().isNumber()) {
      throw wrong(key, "a number, without quotes or units");
    }
    return value.map(JsonNode::doubleValue);
  }

  /** Takes 32.0 and 3.2e10 as well. */
  public Optional<Long> whole(String key, long most) throws FileException {
    Optional<Double> value = number(key);
    if (value.isPresent() && !(value.get() >= 0 && value.get() <= most && value.get() % 1 == 0)) {
      throw wrong(key, "a whole number from 0 to " + most);
    }
    return get(key).map(JsonNode::longValue);
  }

  public <E extends Enum<E>> Optional<E> choice(String key, Class<E> type) throws FileException {
    Optional<String> text = text(key);
    if (text.isEmpty()) {
      return Optional.empty();
    }
    for (E constant : type.getEnumConstants()) {
      if (constant.name().equalsIgnoreCase(text.get().strip())) {
        return Optional.of(constant);
      }
    }
    throw wrong(key, "one of " + Arrays.toString(type.getEnumConstants()).toLowerCase(Locale.ROOT));
  }

  /** An absent object is an empty one. */
  public JsonFields object(String key) throws FileException {
    JsonNode value = get(key).orElseGet(Json::object);
    if (!value.isObject()) {
      throw wrong(key, "an object");
    }
    return new JsonFields(file, value);
  }

  /** Remembers a required key for {@link #finish}, which names them all at once. */
  public void noteMissing(String key) {
    missing.add(key);
  }

  public void finish() throws FileException {
    for (Map.Entry<String, JsonNode> field : object.properties()) {
      if (!known.contains(field.getKey())) {
        throw new FileException(
            file, "unknown key '" + field.getKey() + "'; the keys are " + String.join(", ", known));
      }
    }
    if (!missing.isEmpty()) {
      throw new FileException(file, "it lacks " + String.join(", ", missing));
    }
  }

  private Optional<JsonNode> get(String key) {
    known.add(key);
    return Optional.ofNullable(object.get(key)).filter(value -> !value.isNull());
  }

  private FileException wrong(String key, String allowed) {
    return new FileException(
        file, key + " is " + quote(object.path(key)) + ", but must be " + allowed);
  }

  private static String quote(JsonNode value) {
    String text = value.toString();
    return text.length() <= MAX_QUOTED ? text : text.substring(0, MAX_QUOTED) + "...";
  }
}
