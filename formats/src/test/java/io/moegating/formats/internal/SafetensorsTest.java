package io.moegating.formats.internal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.SafetensorsWriter.Entry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SafetensorsTest {
  @TempDir Path folder;
  private Path file;

  @BeforeEach
  void writeSample() throws IOException {
    file = folder.resolve("sample.safetensors");
    try (OutputFile out = OutputFile.create(file)) {
      SafetensorsWriter writer =
          new SafetensorsWriter(
              out, Map.of("a", "b"), List.of(new Entry("ids", ValueType.I32, List.of(2L, 1L))));
      writer.write("ids", 4, ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putInt(0, -9));
      writer.write("ids", 0, ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putInt(0, 7));
      out.commit();
    }
  }

  private int[] read() throws FileException {
    try (InputFile in = InputFile.open(file)) {
      return new Safetensors(in).tensor("ids").ints();
    }
  }

  @Test
  void readsWhatWasWritten() throws IOException {
    assertArrayEquals(new int[] {7, -9}, read());
  }

  @Test
  void everyTruncationIsRefused() throws IOException {
    byte[] whole = Files.readAllBytes(file);
    for (int length = 0; length < whole.length; length++) {
      Files.write(file, Arrays.copyOf(whole, length));
      assertThrows(FileException.class, this::read);
    }
  }

  @Test
  void damageGivesTheValuesOrAClearError() throws IOException {
    byte[] whole = Files.readAllBytes(file);
    Random random = new Random(1);
    for (int round = 0; round < 2000; round++) {
      byte[] damaged = whole.clone();
      damaged[random.nextInt(whole.length - 8)] = (byte) random.nextInt();
      Files.write(file, damaged);
      try {
        assertEquals(2, read().length);
      } catch (FileException refusal) {
        assertTrue(refusal.getMessage().startsWith(file + ": "));
      }
    }
  }

  @Test
  void anUnfinishedOutputLeavesTheOldFileAndNothingElse() throws IOException {
    try (OutputFile out = OutputFile.create(file)) {
      out.write(0, ByteBuffer.allocate(100));
    }
    assertArrayEquals(new int[] {7, -9}, read());
    try (Stream<Path> files = Files.list(folder)) {
      assertEquals(List.of(file), files.toList());
    }
  }
}
