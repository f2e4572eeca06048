package io.moegating.formats.internal;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.formats.FileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A safetensors file: the length of a JSON header, the header, and then the tensors' bytes. */
public final class Safetensors {
  private static final String METADATA = "__metadata__";
  private static final int MAX_NAMES_LISTED = 8;

  private final InputFile file;
  private final JsonNode header;
  private final long dataStart;

  public Safetensors(InputFile file) throws FileException {
    if (file.size() <= Long.BYTES || file.read(Long.BYTES, 1).get() != '{') {
      throw file.problem(file.size() == 0 ? "it is empty" : "it is not a safetensors file");
    }
    long headerBytes = file.read(0, Long.BYTES).getLong();
    if (headerBytes < 0 || headerBytes > file.size() - Long.BYTES) {
      throw file.problem(
          "it is cut short or damaged: its header claims %s bytes, and the file has %d"
              .formatted(Long.toUnsignedString(headerBytes), file.size()));
    }
    if (headerBytes > Json.MAX_BYTES) {
      throw file.problem("its header is over the limit of 16 MiB");
    }
    this.file = file;
    header =
        Json.parse(file.path(), "its header", file.read(Long.BYTES, (int) headerBytes).array());
    dataStart = Long.BYTES + headerBytes;
  }

  public List<String> names() {
    return header.properties().stream()
        .map(Map.Entry::getKey)
        .filter(name -> !name.equals(METADATA))
        .toList();
  }

  public boolean has(String name) {
    return !name.equals(METADATA) && header.has(name);
  }

  public Tensor tensor(String name) throws FileException {
    if (!has(name)) {
      List<String> names = names();
      throw file.problem(
          "it has no tensor '%s'; it has %s%s"
              .formatted(
                  name,
                  names.subList(0, Math.min(names.size(), MAX_NAMES_LISTED)),
                  names.size() > MAX_NAMES_LISTED ? " and more" : ""));
    }
    JsonNode entry = header.path(name);
    List<Long> offsets = sizes(name, entry, "data_offsets");
    if (offsets.size() != 2) {
      throw damaged(name, "data_offsets");
    }
    Tensor tensor =
        new Tensor(
            file,
            name,
            typeOf(name, entry),
            sizes(name, entry, "shape"),
            dataStart + offsets.get(0));
    checkExtent(tensor, offsets.get(0), offsets.get(1));
    return tensor;
  }

  private ValueType typeOf(String name, JsonNode entry) throws FileException {
    String dtype = entry.path("dtype").asText();
    return ValueType.named(dtype)
        .orElseThrow(
            () ->
                file.problem(
                    "tensor '%s' has the type '%s', but must have one of %s"
                        .formatted(name, dtype, Arrays.toString(ValueType.values()))));
  }

  private List<Long> sizes(String name, JsonNode entry, String key) throws FileException {
    if (!entry.path(key).isArray()) {
      throw damaged(name, key);
    }
    List<Long> sizes = new ArrayList<>();
    for (JsonNode size : entry.path(key)) {
      if (!size.isIntegralNumber() || !size.canConvertToLong() || size.longValue() < 0) {
        throw damaged(name, key);
      }
      sizes.add(size.longValue());
    }
    return List.copyOf(sizes);
  }

  private void checkExtent(Tensor tensor, long begin, long end) throws FileException {
    if (end > file.size() - dataStart) {
      throw tensor.problem(
          "is cut short: the file lacks its last %d bytes"
              .formatted(end - (file.size() - dataStart)));
    }
    double bytes = tensor.type().bytes();
    for (long size : tensor.shape()) {
      bytes *= (double) size; // a long could overflow back into range
    }
    if (bytes != (double) (end - begin)) {
      throw tensor.problem(
          "is damaged: %s of shape %s does not take its %d bytes"
              .formatted(tensor.type(), tensor.shape(), end - begin));
    }
  }

  private FileException damaged(String name, String key) {
    return file.problem("its header is damaged: tensor '" + name + "' has no valid " + key);
  }
}
