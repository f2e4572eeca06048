package io.moegating.cluster.check.internal;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PushbackInputStream;
import java.io.Reader;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The lines of a log, without what terminals, launchers and mail put round them. */
final class LineReader {
  private static final long MAX_CHARS = 1L << 30;
  private static final int SNIFFED_CHARS = 128;

  /** Longer than any line that is of use; the rest of a line is dropped. */
  private static final int MAX_LINE = 4096;

  /** A paste often loses the escape character and keeps the rest of the underlining. */
  private static final Pattern TERMINAL_CODES =
      Pattern.compile(
          "\\e\\][^\\a\\e]*+(?:\\a|\\e\\\\)|\\e\\[[0-9;?]*+[A-Za-z]|(?:\\^\\[|\\uFFFD)?\\[[04]m");

  private static final Pattern ODD_SPACES = Pattern.compile("[\\uFEFF\\u00A0\\u2007\\u202F]");

  /** The tags of mpirun and kubectl, a time stamp, or the mark of a quotation. */
  private static final Pattern PREFIXES =
      Pattern.compile(
          "^(?:\\s*+(?:\\[[^\\]]*+\\](?:<std(?:out|err)>)?:?|\\d{4}-\\d\\d-\\d\\dT\\S++|>)){1,8}+");

  private final Reader text;
  private final char[] buffer = new char[1 << 14];
  private int position;
  private int length;
  private long chars;
  private boolean afterReturn;

  LineReader(InputStream bytes) throws IOException {
    PushbackInputStream in = new PushbackInputStream(bytes, 2);
    byte[] start = in.readNBytes(2);
    in.unread(start);
    // PowerShell redirects to UTF-16, whose mark starts with a byte that UTF-8 never has.
    boolean isWide = start.length == 2 && Byte.toUnsignedInt(start[0]) >= 0xFE;
    text = new InputStreamReader(in, isWide ? UTF_16 : UTF_8);
  }

  /** The next line, or null after the last. A binary file has none. */
  @Nullable String next() throws IOException {
    StringBuilder line = new StringBuilder();
    while (position < length || fill()) {
      char letter = buffer[position++];
      boolean completesBreak = afterReturn && letter == '\n';
      afterReturn = letter == '\r';
      if (completesBreak) {
        continue;
      }
      if (letter == '\n' || letter == '\r') {
        return clean(line.toString());
      }
      if (letter != '\0' && line.length() < MAX_LINE) {
        line.append(letter);
      }
    }
    return line.isEmpty() ? null : clean(line.toString());
  }

  private boolean fill() throws IOException {
    position = 0;
    length = text.read(buffer);
    if (chars == 0 && length > 0 && startsAsBinary()) {
      length = 0;
      return false;
    }
    chars += Math.max(length, 0);
    if (chars > MAX_CHARS) {
      throw new IOException("it is over the limit of 1 GiB for a log");
    }
    return length > 0;
  }

  /** Later zeros are only dropped: a shared file system can leave some in a log. */
  private boolean startsAsBinary() {
    String start = String.valueOf(buffer, 0, Math.min(length, SNIFFED_CHARS));
    return start.indexOf('\0') != start.lastIndexOf('\0');
  }

  private static String clean(String line) {
    String plain = ODD_SPACES.matcher(TERMINAL_CODES.matcher(line).replaceAll("")).replaceAll(" ");
    return PREFIXES.matcher(plain).replaceFirst("").strip();
  }
}
