package io.moegating.internal;

import java.io.File;
import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.util.zip.CRC32;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.annotation.Platform;

/**
 * JavaCPP keeps an unpacked library for as long as its size and date match the jar's. A
 * reproducible build fixes the date, and a small change seldom alters the size, so after a rebuild
 * the old kernel would run. This compares the contents too.
 */
final class LibraryCache {
  private LibraryCache() {}

  static void dropIfStale(Class<?> nativeMethods) throws IOException {
    String name = System.mapLibraryName(nativeMethods.getAnnotation(Platform.class).library());
    URL library = nativeMethods.getResource(Loader.getPlatform() + "/" + name);
    if (library != null) {
      dropIfStale(library);
    }
  }

  static void dropIfStale(URL library) throws IOException {
    if (library.openConnection() instanceof JarURLConnection inJar) {
      File unpacked = Loader.cacheResource(library);
      if (unpacked != null && checksum(unpacked) != inJar.getJarEntry().getCrc()) {
        Files.deleteIfExists(unpacked.toPath());
      }
    }
  }

  private static long checksum(File file) throws IOException {
    CRC32 checksum = new CRC32();
    checksum.update(Files.readAllBytes(file.toPath()));
    return checksum.getValue();
  }
}
