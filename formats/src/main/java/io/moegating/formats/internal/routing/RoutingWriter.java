package io.moegating.formats.internal.routing;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.InputFile;
import io.moegating.formats.internal.Npy;
import io.moegating.formats.internal.OutputFile;
import io.moegating.formats.internal.Progress;
import io.moegating.formats.internal.RoutingVersion;
import io.moegating.formats.internal.Safetensors;
import io.moegating.formats.internal.SafetensorsWriter;
import io.moegating.formats.internal.ScratchFile;
import io.moegating.formats.internal.Tensor;
import io.moegating.formats.internal.ValueType;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * Writes ids and weights in the format that the file's extension names. Batches come in any order
 * and from any thread, so they go into safetensors, from which other formats are copied at the end.
 */
public final class RoutingWriter implements AutoCloseable {

  private static final int COPIED_VALUES = 1 << 16;

  private enum Format {
    SAFETENSORS,
    NPZ,
    CSV,
    TSV
  }

  private final Path path;
  private final Format format;
  private final List<Layer> layers;
  private final boolean namesLayers;
  private final int k;
  private final OutputFile file;
  private final ScratchFile scratch;
  private final SafetensorsWriter tensors;

  public RoutingWriter(Path path, List<Layer> layers, boolean namesLayers, int k)
      throws FileException {
    this.path = path;
    this.layers = layers;
    this.namesLayers = namesLayers;
    this.k = k;
    format = formatOf(path);
    List<SafetensorsWriter.Entry> entries = new ArrayList<>();
    for (Layer layer : layers) {
      List<Long> shape = List.of(layer.tokens(), (long) k);
      entries.add(new SafetensorsWriter.Entry(nameOf(layer, "indices"), ValueType.I32, shape));
      entries.add(new SafetensorsWriter.Entry(nameOf(layer, "weights"), ValueType.F32, shape));
    }
    file = OutputFile.create(path);
    scratch = new ScratchFile(file.folder());
    tensors =
        new SafetensorsWriter(
            format == Format.SAFETENSORS ? file : scratch,
            Map.of(RoutingVersion.KEY, RoutingVersion.CURRENT),
            entries);
  }

  private static Format formatOf(Path path) throws FileException {
    for (Format format : Format.values()) {
      if (path.toString().toUpperCase(Locale.ROOT).endsWith("." + format.name())) {
        return format;
      }
    }
    throw new FileException(
        path, "its name must end in .safetensors, .npz, .csv or .tsv, which gives the format");
  }

  private String nameOf(Layer layer, String part) {
    return namesLayers ? "layers." + layer.number() + "." + part : part;
  }

  /** Writes all that remains of two little-endian buffers. */
  public void write(Layer layer, long firstToken, ByteBuffer ids, ByteBuffer weights)
      throws FileException {
    tensors.write(nameOf(layer, "indices"), firstToken * k * Integer.BYTES, ids);
    tensors.write(nameOf(layer, "weights"), firstToken * k * Float.BYTES, weights);
  }

  /** Makes the file appear. */
  public void commit(Progress progress) throws FileException {
    if (format != Format.SAFETENSORS) {
      InputFile written = scratch.readAs(path);
      try (Progress.Task task = progress.start("writing", written.size());
          OutputStream out = file.stream()) {
        if (format == Format.NPZ) {
          writeNpz(written, out, task);
        } else {
          writeTable(new Safetensors(written), out, task);
        }
      } catch (IOException e) {
        throw new FileException(path, e);
      }
    }
    file.commit();
  }

  private void writeNpz(InputFile written, OutputStream out, Progress.Task task)
      throws IOException {
    Safetensors source = new Safetensors(written);
    try (ZipOutputStream zip = new ZipOutputStream(out)) {
      zip.setComment(RoutingVersion.COMMENT_START + RoutingVersion.CURRENT);
      for (String name : source.names()) {
        Tensor tensor = source.tensor(name);
        byte[] header = Npy.header(tensor.type(), tensor.shape());
        long bytes = tensor.count() * tensor.type().bytes();
        CheckedOutputStream sum =
            new CheckedOutputStream(OutputStream.nullOutputStream(), new CRC32());
        sum.write(header);
        written.stream(tensor.start(), bytes, count -> {}).transferTo(sum);
        zip.putNextEntry(
            storedEntry(name + ".npy", header.length + bytes, sum.getChecksum().getValue()));
        zip.write(header);
        written.stream(tensor.start(), bytes, task::advance).transferTo(zip);
      }
    }
  }

  private static ZipEntry storedEntry(String name, long bytes, long crc) {
    ZipEntry entry = new ZipEntry(name);
    entry.setMethod(ZipEntry.STORED);
    entry.setSize(bytes);
    entry.setCrc(crc);
    entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0)); // the same result, the same bytes
    return entry;
  }

  private void writeTable(Safetensors source, OutputStream out, Progress.Task task)
      throws IOException {
    String separator = format == Format.TSV ? "\t" : ",";
    StringBuilder text = new StringBuilder(namesLayers ? "layer" + separator + "token" : "token");
    for (int column = 0; column < 2 * k; column++) {
      text.append(separator).append(column < k ? "expert_" : "weight_").append(column % k);
    }
    drain(text.append('\n'), out);
    int batch = COPIED_VALUES / k;
    ByteBuffer ids = ByteBuffer.allocate(batch * k * Integer.BYTES);
    ByteBuffer weights = ByteBuffer.allocate(batch * k * Float.BYTES);
    for (Layer layer : layers) {
      String label = namesLayers ? layer.number() + separator : "";
      for (long first = 0; first < layer.tokens(); first += batch) {
        int tokens = (int) Math.min(batch, layer.tokens() - first);
        source.tensor(nameOf(layer, "indices")).readRows(first, tokens, ids);
        source.tensor(nameOf(layer, "weights")).readRows(first, tokens, weights);
        for (int token = 0; token < tokens; token++) {
          appendChoices(text.append(label).append(first + token), separator, ids, weights);
        }
        drain(text, out);
        task.advance(2L * ids.limit());
      }
    }
  }

  private void appendChoices(
      StringBuilder text, String separator, ByteBuffer ids, ByteBuffer weights) {
    for (int rank = 0; rank < k; rank++) {
      text.append(separator).append(ids.getInt());
    }
    for (int rank = 0; rank < k; rank++) {
      text.append(separator).append(weights.getFloat());
    }
    text.append('\n');
  }

  private static void drain(StringBuilder text, OutputStream out) throws IOException {
    out.write(text.toString().getBytes(StandardCharsets.US_ASCII));
    text.setLength(0);
  }

  /** Discards what was not committed. */
  @Override
  public void close() throws FileException {
    try (file) {
      scratch.close();
    }
  }
}
