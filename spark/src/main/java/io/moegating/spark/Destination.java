package io.moegating.spark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.GlobExpander;
import org.apache.hadoop.fs.GlobFilter;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;

/** A place for an output, on any file system that Spark has. Nothing there is ever replaced. */
final class Destination {
  private final FileSystem files;
  private final Path path;

  /** Refuses a place that is taken. */
  Destination(String name, Configuration hadoop) throws IOException {
    path = qualified(name, hadoop);
    FileSystem found = path.getFileSystem(hadoop);
    // Hadoop would leave a checksum beside a local file.
    files = found instanceof LocalFileSystem local ? local.getRawFileSystem() : found;
    checkFree();
  }

  static Path qualified(String name, Configuration hadoop) throws IOException {
    Path path = new Path(name);
    return path.getFileSystem(hadoop).makeQualified(path);
  }

  Path path() {
    return path;
  }

  /** A stray file in a folder of Parquet would make it unreadable. */
  void checkOutside(Path other) throws IOException {
    for (Path folder = path; folder != null; folder = folder.getParent()) {
      if (folder.equals(other)) {
        throw new IOException(path + ": it must lie outside " + other);
      }
    }
  }

  /** The same for a trace, which may be a glob that the output would match on the next run. */
  void checkOutsideGlob(Path glob) throws IOException {
    checkOutside(glob);
    for (String choice : GlobExpander.expand(glob.toString())) {
      for (Path folder = path; folder != null; folder = folder.getParent()) {
        if (matches(folder, new Path(choice))) {
          throw new IOException(path + ": it must lie outside " + glob);
        }
      }
    }
  }

  private static boolean matches(Path folder, Path glob) throws IOException {
    if (folder.isRoot() || glob.isRoot()) {
      return folder.equals(glob);
    }
    return matches(folder.getParent(), glob.getParent())
        && new GlobFilter(glob.getName()).accept(folder);
  }

  /** Better now than after hours of work. */
  void checkWritable() throws IOException {
    Path draft = newDraft();
    files.create(draft, false).close();
    files.delete(draft, false);
  }

  /** The file appears whole or not at all. */
  void write(String text) throws IOException {
    Path draft = newDraft();
    try {
      try (OutputStream out = files.create(draft, false)) {
        out.write(text.getBytes(UTF_8));
      }
      checkFree();
      if (!files.rename(draft, path)) {
        throw new IOException(path + ": it could not be written");
      }
    } finally {
      files.delete(draft, false);
    }
  }

  private void checkFree() throws IOException {
    if (files.exists(path)) {
      throw new IOException(path + ": it exists already; delete it, or name another place");
    }
  }

  private Path newDraft() {
    return new Path(path.getParent(), ".moe-" + UUID.randomUUID() + ".part");
  }

  @Override
  public String toString() {
    return path.toString();
  }
}
