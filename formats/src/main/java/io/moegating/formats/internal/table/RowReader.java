package io.moegating.formats.internal.table;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.InputFile;
import io.moegating.formats.internal.Tensor;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Cuts text into rows and cells as RFC 4180 does, holding one row of bounded size at a time. */
final class RowReader {
  /** As a separator, any run of spaces and tabs. */
  static final char SPACES = ' ';

  private static final int MAX_ROW_LETTERS = 4 << 20;
  private static final int MAX_CELLS = 2 * Tensor.MAX_COLUMNS + 16;
  private static final int END = -1;

  private final InputFile file;
  private final char separator;
  private final Reader text;
  private final char[] buffer = new char[1 << 14];
  private final StringBuilder cell = new StringBuilder();
  private int position;
  private int limit;
  private long line = 1;
  private long rowLine;
  private int rowLetters;

  RowReader(InputFile file, char separator, int skippedLines, LongConsumer progress)
      throws FileException {
    this.file = file;
    this.separator = separator;
    text = new InputStreamReader(file.stream(0, file.size(), progress), encoding(file.start(4)));
    while (peek() == '\ufeff') {
      position++;
    }
    while (line <= skippedLines && peek() != END) {
      take();
      rowLetters = 0;
    }
  }

  /** By the byte-order mark, or by where the zeros of a first ASCII letter fall. */
  private static Charset encoding(ByteBuffer start) {
    String bytes = StandardCharsets.ISO_8859_1.decode(start).toString();
    if (bytes.matches("(?s)\\x00\\x00..|..\\x00\\x00")) {
      return Charset.forName(bytes.charAt(0) == 0 ? "UTF-32BE" : "UTF-32LE");
    }
    if (bytes.matches("(?s)(\\xff\\xfe|.\\x00).*")) {
      return StandardCharsets.UTF_16LE;
    }
    return bytes.matches("(?s)(\\xfe\\xff|\\x00).*")
        ? StandardCharsets.UTF_16BE
        : StandardCharsets.UTF_8;
  }

  /** The next row, or null after the last. */
  @Nullable Row next() throws FileException {
    if (peek() == END) {
      return null;
    }
    rowLine = line;
    rowLetters = 0;
    boolean startsWithHash = peek() == '#';
    List<String> cells = new ArrayList<>();
    for (boolean more = true; more; ) {
      more = readCell(startsWithHash);
      if (separator != SPACES || cell.length() > 0) {
        cells.add(Cells.trim(cell.toString()));
      }
      if (cells.size() > MAX_CELLS) {
        throw file.problem("line " + rowLine + " is over the limit of " + MAX_CELLS + " cells");
      }
    }
    // "#N/A" is a value, and a lone "#" heads a column of row numbers.
    boolean isComment =
        startsWithHash
            && !Cells.isNumber(cells.get(0))
            && (separator == SPACES || cells.size() == 1 || !cells.get(0).equals("#"));
    if (isComment) {
      cells.set(0, Cells.trim(cells.get(0).substring(1)));
      if (separator == SPACES) {
        cells.remove("");
      }
    }
    return new Row(rowLine, cells, isComment);
  }

  /** Says whether another cell follows in the row. */
  private boolean readCell(boolean ignoresQuotes) throws FileException {
    cell.setLength(0);
    for (boolean isBlank = true; ; ) {
      int letter = take();
      if (letter == END || letter == '\n') {
        return false;
      }
      if (letter == separator || (separator == SPACES && letter == '\t')) {
        return true;
      }
      if (letter == '"' && isBlank && !ignoresQuotes) {
        readQuoted();
      } else {
        cell.append((char) letter);
      }
      isBlank &= letter == ' ';
    }
  }

  private void readQuoted() throws FileException {
    for (int letter = take(); letter != '"' || peek() == '"'; letter = take()) {
      if (letter == END) {
        throw file.problem("the quote that opens on line " + rowLine + " is never closed");
      }
      cell.append((char) (letter == '"' ? take() : letter));
    }
  }

  /** The next letter, with every kind of line end as one newline. */
  private int take() throws FileException {
    int letter = peek();
    if (letter == END) {
      return END;
    }
    position++;
    if (letter == 0) {
      throw file.problem(
          "it is damaged, or is not safetensors, .npy, .npz or text: line "
              + line
              + " has a zero byte");
    }
    if (++rowLetters > MAX_ROW_LETTERS) {
      throw file.problem("line " + rowLine + " is over the limit of 4 Mi characters");
    }
    if (letter == '\r' && peek() == '\n') {
      position++;
    }
    if (letter == '\r' || letter == '\n') {
      line++;
      return '\n';
    }
    return letter;
  }

  private int peek() throws FileException {
    if (position == limit) {
      try {
        limit = Math.max(text.read(buffer), 0);
      } catch (IOException e) {
        throw new FileException(file.path(), e);
      }
      position = 0;
    }
    return position < limit ? buffer[position] : END;
  }
}
