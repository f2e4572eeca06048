package io.moegating.formats.internal;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.moegating.formats.FileException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Writes tensors whose shapes are known in advance, in any order and from any thread. */
public final class SafetensorsWriter {
  /** A tensor to be written. */
  public record Entry(String name, ValueType type, List<Long> shape) {}

  private final Sink file;
  private final Map<String, Long> offsets = new HashMap<>();
  private final long dataStart;

  public SafetensorsWriter(Sink file, Map<String, String> metadata, List<Entry> entries)
      throws FileException {
    this.file = file;
    ObjectNode header = Json.object();
    metadata.forEach(header.putObject("__metadata__")::put);
    long offset = 0;
    for (Entry entry : entries) {
      long bytes = entry.shape().stream().reduce((long) entry.type().bytes(), Math::multiplyExact);
      ObjectNode json = header.putObject(entry.name()).put("dtype", entry.type().name());
      ArrayNode shape = json.putArray("shape");
      entry.shape().forEach(shape::add);
      json.putArray("data_offsets").add(offset).add(offset + bytes);
      offsets.put(entry.name(), offset);
      offset += bytes;
    }
    ByteBuffer start = padded(header.toString().getBytes(StandardCharsets.UTF_8));
    dataStart = start.remaining();
    file.write(0, start);
  }

  /** The header behind its length, with spaces that align the data. */
  private static ByteBuffer padded(byte[] header) {
    int length = (header.length + Long.BYTES - 1) / Long.BYTES * Long.BYTES;
    ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES + length).order(ByteOrder.LITTLE_ENDIAN);
    bytes.putLong(length).put(header);
    while (bytes.hasRemaining()) {
      bytes.put((byte) ' ');
    }
    return bytes.flip();
  }

  /** Writes little-endian values, starting some bytes into one tensor. */
  public void write(String name, long firstByte, ByteBuffer values) throws FileException {
    file.write(dataStart + Objects.requireNonNull(offsets.get(name), name) + firstByte, values);
  }
}
