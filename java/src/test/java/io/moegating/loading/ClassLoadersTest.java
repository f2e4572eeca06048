package io.moegating.loading;

import static io.moegating.loading.Jvms.JAVACPP;
import static io.moegating.loading.Jvms.LIBRARY;
import static io.moegating.loading.Jvms.PROGRAM;
import static io.moegating.loading.Jvms.TILING;
import static io.moegating.loading.Jvms.assertNative;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Copies of the library in one JVM, as in an application server. The test's own is one more. */
class ClassLoadersTest {
  private static final ClassLoader JDK = ClassLoader.getPlatformClassLoader();

  @BeforeEach
  void needsTheKernel() {
    Jvms.assumeKernel();
  }

  @Test
  void twoCopiesLoadAtOnceAndRouteArraysAndPointers() throws Exception {
    Callable<String> application =
        () -> {
          try (URLClassLoader loader = loader(JDK, PROGRAM, LIBRARY, TILING, JAVACPP)) {
            assertNative(call(loader, "arrays"));
            // The collector frees working memory, and must take none that either copy still uses.
            System.gc();
            return call(loader, "pointers");
          }
        };
    ExecutorService threads = Executors.newFixedThreadPool(2);
    try {
      for (Future<String> output : threads.invokeAll(List.of(application, application))) {
        assertNative(output.get());
      }
    } finally {
      threads.shutdown();
    }
    assertNative(Routes.pointers());
  }

  @Test
  void copiesShareJavaCppAndOneIsUnloadedBesideTheOther() throws Exception {
    try (URLClassLoader shared = loader(JDK, JAVACPP);
        URLClassLoader staying = loader(shared, PROGRAM, LIBRARY, TILING)) {
      assertNative(call(staying, "arrays"));
      WeakReference<ClassLoader> leaving = routeAndLeave(shared);
      for (int i = 0; i < 100 && leaving.get() != null; i++) {
        System.gc();
        Thread.sleep(50);
      }
      assertNull(leaving.get(), "something holds on to the class loader");
      assertNative(call(staying, "arrays"));
    }
  }

  private static WeakReference<ClassLoader> routeAndLeave(ClassLoader parent) throws Exception {
    try (URLClassLoader loader = loader(parent, PROGRAM, LIBRARY, TILING)) {
      assertNative(call(loader, "arrays"));
      return new WeakReference<>(loader);
    }
  }

  @Test
  void aLoaderOfNestedJarsNeedOnlyGiveStreams() throws Exception {
    try (URLClassLoader outer = loader(JDK, PROGRAM, LIBRARY, TILING, JAVACPP)) {
      assertNative(call(new StreamsOnly(outer), "arrays"));
    }
  }

  /** A failure to load is kept for good, so a cancelled task must not cause one. */
  @Test
  void anInterruptedThreadLoadsTheKernel() throws Exception {
    try (URLClassLoader loader = loader(JDK, PROGRAM, LIBRARY, TILING, JAVACPP)) {
      Thread.currentThread().interrupt();
      try {
        assertNative(call(loader, "arrays"));
      } finally {
        assertTrue(Thread.interrupted());
      }
    }
  }

  private static URLClassLoader loader(ClassLoader parent, Path... paths) throws IOException {
    URL[] urls = new URL[paths.length];
    for (int i = 0; i < paths.length; i++) {
      urls[i] = paths[i].toUri().toURL();
    }
    return new URLClassLoader(urls, parent);
  }

  private static String call(ClassLoader loader, String method) throws Exception {
    return (String) loader.loadClass(Routes.class.getName()).getMethod(method).invoke(null);
  }

  /** Has no URL or file for any resource. */
  private static final class StreamsOnly extends ClassLoader {
    private final ClassLoader contents;

    StreamsOnly(ClassLoader contents) {
      super(JDK);
      this.contents = contents;
    }

    @Override
    public InputStream getResourceAsStream(String name) {
      return contents.getResourceAsStream(name);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
        if (in == null) {
          throw new ClassNotFoundException(name);
        }
        byte[] bytes = in.readAllBytes();
        return defineClass(name, bytes, 0, bytes.length);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
