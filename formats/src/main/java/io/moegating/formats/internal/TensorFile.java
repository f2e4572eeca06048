package io.moegating.formats.internal;

import io.moegating.formats.FileException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The named tensors of a file, whatever its format. */
public class TensorFile {
  private static final int MAX_NAMES_LISTED = 8;

  /** Finds a tensor, or says why it cannot be used, only once it is asked for. */
  public interface Entry {
    Tensor tensor() throws FileException;
  }

  private final Path path;
  private final Map<String, Entry> entries;
  private final boolean isText;

  public TensorFile(Path path, Map<String, Entry> entries, boolean isText) {
    this.path = path;
    this.entries = Collections.unmodifiableMap(new LinkedHashMap<>(entries));
    this.isText = isText;
  }

  public Path path() {
    return path;
  }

  /** Text has no types, so its whole numbers may be logits as well as ids. */
  public boolean isText() {
    return isText;
  }

  public List<String> names() {
    return List.copyOf(entries.keySet());
  }

  public boolean has(String name) {
    return entries.containsKey(name);
  }

  public Tensor tensor(String name) throws FileException {
    Entry entry = entries.get(name);
    if (entry == null) {
      throw lacks(name);
    }
    return entry.tensor();
  }

  public FileException lacks(String name) {
    return problem(
        has("")
            ? "it holds one unnamed array, and so no tensor '" + name + "'"
            : "it has no tensor '" + name + "'; it has " + list(names()));
  }

  public FileException problem(String problem) {
    return new FileException(path, problem);
  }

  /** The first few of some names, for a message. */
  public static String list(Collection<String> names) {
    return names.isEmpty()
        ? "none"
        : names.stream()
            .limit(MAX_NAMES_LISTED)
            .collect(
                Collectors.joining(
                    "', '", "'", names.size() > MAX_NAMES_LISTED ? "' and more" : "'"));
  }
}
