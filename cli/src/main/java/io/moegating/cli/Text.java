package io.moegating.cli;

import com.google.errorprone.annotations.FormatMethod;
import java.util.Locale;

/** Figures and names as the commands print them, the same in every locale. */
final class Text {
  private Text() {}

  @FormatMethod
  static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }

  /** Keeps text from a file from breaking a line or steering the terminal. */
  static String oneLine(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]+", " ");
  }

  static String name(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  static String count(long count, String noun) {
    return format("%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  static String duration(double seconds) {
    if (seconds >= 1) {
      return format("%,.2f s", seconds);
    }
    return seconds >= 1e-3 ? format("%.2f ms", seconds * 1e3) : format("%.2f us", seconds * 1e6);
  }
}
