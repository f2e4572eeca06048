package io.moegating.cli;

import io.moegating.cluster.fabric.Collective;
import io.moegating.cluster.internal.Units;
import io.moegating.formats.internal.routing.Place;
import java.util.function.Function;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** For options that take a quantity or a collective: {@code converter = Converters.Bytes.class}. */
public final class Converters {
  private Converters() {}

  /** A decimal size, such as 1GB. */
  public static final class Bytes implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return parsed(text, Units::parseBytes);
    }
  }

  /** Seconds, from a time with its unit. */
  public static final class Seconds implements ITypeConverter<Double> {
    @Override
    public Double convert(String text) {
      return parsed(text, Units::parseSeconds);
    }
  }

  /** Seconds, for a time so long that a bare number can mean nothing else. */
  public static final class Wait implements ITypeConverter<Double> {
    @Override
    public Double convert(String text) {
      return parsed(Units.isBare(text) ? text + "s" : text, Units::parseSeconds);
    }
  }

  /** A share, as 0.1 or 10%. */
  public static final class Share implements ITypeConverter<Double> {
    @Override
    public Double convert(String text) {
      try {
        return text.endsWith("%")
            ? Double.parseDouble(text.substring(0, text.length() - 1)) / 100
            : Double.parseDouble(text);
      } catch (NumberFormatException e) {
        throw new TypeConversionException("'" + text + "' is not a share such as 0.1 or 10%");
      }
    }
  }

  /** A file, perhaps with a tensor in it: logits.npz:router. */
  public static final class FileAndTensor implements ITypeConverter<Place> {
    @Override
    public Place convert(String text) {
      return parsed(text, Place::parse);
    }
  }

  /** A collective, however it is hyphenated. */
  public static final class CollectiveName implements ITypeConverter<Collective> {
    @Override
    public Collective convert(String text) {
      return parsed(text, Collective::parse);
    }
  }

  private static <T> T parsed(String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
