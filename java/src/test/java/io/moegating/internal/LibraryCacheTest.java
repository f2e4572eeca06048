package io.moegating.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.moegating.Subprocess;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.bytedeco.javacpp.Loader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LibraryCacheTest {
  @TempDir Path folder;

  @Test
  void aRebuiltLibraryOfTheSameSizeAndDateReplacesTheOldOne() throws Exception {
    for (String build : new String[] {"old", "new"}) {
      Path jar = folder.resolve("kernel.jar");
      try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(jar))) {
        ZipEntry entry = new ZipEntry("libkernel.so");
        entry.setTime(1_000_000_000_000L);
        out.putNextEntry(entry);
        out.write(build.getBytes(UTF_8));
      }
      String output =
          Subprocess.java(
              Unpacks.class,
              "-Dorg.bytedeco.javacpp.cachedir=" + folder.resolve("cache"),
              "-Dlibrary=jar:" + jar.toUri() + "!/libkernel.so");
      assertTrue(output.contains("unpacked " + build), output);
    }
  }

  static final class Unpacks {
    public static void main(String[] args) throws IOException {
      URL library = URI.create(System.getProperty("library")).toURL();
      LibraryCache.dropIfStale(library);
      System.out.println("unpacked " + Files.readString(Loader.cacheResource(library).toPath()));
    }
  }
}
