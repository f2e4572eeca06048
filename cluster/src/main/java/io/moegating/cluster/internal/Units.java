package io.moegating.cluster.internal;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sizes, rates and times as people write them. Prefixes are decimal unless they have an i. */
public final class Units {
  private static final Pattern QUANTITY =
      Pattern.compile("(\\d{1,30}(?:\\.\\d{0,30})?|\\.\\d{1,30})([eE][-+]?\\d{1,2})?\\s*(\\D*)");
  private static final Pattern SIZE_UNIT = Pattern.compile("(?i)(?:([kmgtp])(i)?)?(?:b|bytes?)?");
  private static final Pattern RATE_UNIT =
      Pattern.compile("([kKmMgGtT])(|b|bE|bps|b/s|bit|bit/s|B|Bps|B/s)");
  private static final String PREFIXES = "kmgtp";
  private static final List<String> SIZE_NAMES = List.of("B", "KB", "MB", "GB", "TB", "PB");
  private static final Map<String, Double> SECONDS =
      Map.of(
          "ns",
          1e-9,
          "us",
          1e-6,
          "\u00b5s",
          1e-6,
          "\u03bcs",
          1e-6,
          "ms",
          1e-3,
          "s",
          1.0,
          "min",
          60.0,
          "h",
          3600.0,
          "d",
          86400.0,
          "y",
          365 * 86400.0);

  private Units() {}

  /** Bytes from {@code 4096}, {@code 1KB} (1,000), {@code 1.5G} or {@code 1MiB} (1,048,576). */
  public static long parseBytes(String text) {
    String expected = "a size such as 4096, 64KB or 1.5GB";
    Matcher quantity = match(QUANTITY, text.strip(), text, expected);
    Matcher unit = match(SIZE_UNIT, quantity.group(3), text, expected);
    BigDecimal base = BigDecimal.valueOf(unit.group(2) == null ? 1000 : 1024);
    BigDecimal bytes = number(quantity).multiply(base.pow(power(unit.group(1))));
    if (bytes.compareTo(BigDecimal.TEN.pow(18)) > 0) {
      throw new IllegalArgumentException("'" + text + "' is over the limit of 1,000 PB");
    }
    return bytes.setScale(0, RoundingMode.HALF_UP).longValueExact();
  }

  /** Bytes a second from {@code 400G} or {@code 400Gbps}, which are bits, or {@code 50GB/s}. */
  public static double parseRate(String text) {
    String expected = "a rate such as 400G (bits a second) or 50GB/s";
    Matcher quantity = match(QUANTITY, text.strip(), text, expected);
    Matcher unit = match(RATE_UNIT, quantity.group(3), text, expected);
    double rate = number(quantity).scaleByPowerOfTen(3 * power(unit.group(1))).doubleValue();
    if (rate == 0) {
      throw new IllegalArgumentException("'" + text + "' is not a rate above 0");
    }
    return unit.group(2).startsWith("B") ? rate : rate / Byte.SIZE;
  }

  /** Seconds from a number with ns, us, ms, s, min, h, d or y. Only 0 needs no unit. */
  public static double parseSeconds(String text) {
    String expected = "a time such as 700ns, 1.3us, 30s or 4h";
    Matcher quantity = match(QUANTITY, text.strip(), text, expected);
    BigDecimal number = number(quantity);
    Double unit = SECONDS.get(quantity.group(3).toLowerCase(Locale.ROOT));
    if (unit != null) {
      return number.multiply(BigDecimal.valueOf(unit)).doubleValue();
    }
    if (number.signum() == 0 && quantity.group(3).isEmpty()) {
      return 0;
    }
    throw isNot(text, expected);
  }

  /** Whether the text is a number with no unit. */
  public static boolean isBare(String text) {
    Matcher quantity = QUANTITY.matcher(text.strip());
    return quantity.matches() && quantity.group(3).isEmpty();
  }

  /** A size to four digits: {@code 7.408 KB}, {@code 1 GB}. */
  public static String formatBytes(double bytes) {
    BigDecimal rounded = BigDecimal.valueOf(bytes).round(new MathContext(4));
    int power = 0;
    while (power + 1 < SIZE_NAMES.size() && rounded.doubleValue() >= 1000) {
      rounded = rounded.movePointLeft(3);
      power++;
    }
    return rounded.stripTrailingZeros().toPlainString() + " " + SIZE_NAMES.get(power);
  }

  /** A rate to four digits: {@code 12.5 GB/s}. */
  public static String formatRate(double bytesPerSecond) {
    return formatBytes(bytesPerSecond) + "/s";
  }

  /** A rate as networks are sold, in bits: {@code 400G}. */
  public static String formatBits(double bytesPerSecond) {
    return formatBytes(bytesPerSecond * Byte.SIZE).replaceAll("[ B]", "");
  }

  private static Matcher match(Pattern pattern, String part, String text, String expected) {
    Matcher matcher = pattern.matcher(part);
    if (!matcher.matches()) {
      throw isNot(text, expected);
    }
    return matcher;
  }

  private static IllegalArgumentException isNot(String text, String expected) {
    return new IllegalArgumentException("'" + text + "' is not " + expected);
  }

  private static BigDecimal number(Matcher quantity) {
    return new BigDecimal(quantity.group(1) + (quantity.group(2) == null ? "" : quantity.group(2)));
  }

  private static int power(@Nullable String prefix) {
    return prefix == null ? 0 : 1 + PREFIXES.indexOf(prefix.toLowerCase(Locale.ROOT));
  }
}
