package io.moegating.cluster.check.internal;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Words and figures, as the readers take them and the messages give them. */
public final class Words {
  private static final Pattern SPACES = Pattern.compile("\\s+");
  private static final Pattern DIGITS = Pattern.compile("\\d+");
  private static final int MOST_LISTED = 8;

  /** Puts mlx5_2 before mlx5_10. */
  static final Comparator<String> NATURAL_ORDER =
      Comparator.comparing(Words::padNumbers).thenComparing(Comparator.naturalOrder());

  private Words() {}

  private static String padNumbers(String name) {
    return DIGITS
        .matcher(name)
        .replaceAll(digits -> "0".repeat(Math.max(0, 9 - digits.group().length())) + "$0");
  }

  static List<String> of(String line) {
    return List.of(SPACES.split(line.strip(), -1));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not among this module's libraries.
  static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }

  /** Three decimals at most, and three digits of a small figure: 375, 46.875 or 0.00998. */
  public static String figure(double value) {
    BigDecimal exact = BigDecimal.valueOf(value);
    BigDecimal rounded =
        value < 1 ? exact.round(new MathContext(3)) : exact.setScale(3, RoundingMode.HALF_UP);
    return rounded.stripTrailingZeros().toPlainString();
  }

  static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  static String join(Collection<?> items, String separator) {
    return items.stream().map(String::valueOf).collect(Collectors.joining(separator));
  }

  /** The first few names, and how many more there are. */
  public static String some(List<String> names) {
    int more = names.size() - MOST_LISTED;
    return more <= 0
        ? join(names, ", ")
        : join(names.subList(0, MOST_LISTED), ", ") + " and " + more + " more";
  }
}
