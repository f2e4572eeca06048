package io.moegating.formats.internal.table;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Columns that are named by number, such as e0, e1, e2. */
final class Series {
  /** Fewer numbered columns may be chance. */
  static final int SHORTEST = 4;

  private static final Pattern NUMBERED = Pattern.compile("(\\D*+)(\\d{1,9})\\D*");
  private static final int NO_NUMBER = -1;

  private record Name(int column, String stem, int number) {
    static Name of(int column, String text) {
      Matcher parts = NUMBERED.matcher(text);
      return parts.matches()
          ? new Name(column, parts.group(1), Integer.parseInt(parts.group(2)))
          : new Name(column, text, NO_NUMBER);
    }

    boolean isWeight() {
      return stem.startsWith("weight");
    }
  }

  private final List<Name> names;

  Series(List<Integer> columns, IntFunction<String> nameOf) {
    names = columns.stream().map(column -> Name.of(column, nameOf.apply(column))).toList();
  }

  /**
   * Beside a series from 0 that takes most of the columns, those that cannot belong to it: argmax,
   * which has no number, or top1, whose number is taken.
   */
  List<Integer> strays() {
    List<Name> series =
        names.stream()
            .filter(name -> name.number() != NO_NUMBER)
            .collect(groupingBy(Name::stem))
            .values()
            .stream()
            .filter(each -> each.size() >= SHORTEST && 2 * each.size() > names.size())
            .findAny()
            .orElse(List.of());
    Set<Integer> taken = series.stream().map(Name::number).collect(toSet());
    if (!taken.contains(0)) {
      return List.of();
    }
    return names.stream()
        .filter(
            name ->
                name.number() == NO_NUMBER
                    ? name.stem().matches("\\D+")
                    : taken.contains(name.number()) && !name.stem().equals(series.get(0).stem()))
        .map(Name::column)
        .toList();
  }

  /**
   * Undoes a sort by name, which leaves e0, e1, e10, e2. The order stays unless the names are one
   * series, perhaps beside another of weights.
   */
  List<Integer> inOrder() {
    boolean isOneSeries =
        names.stream().noneMatch(name -> name.number() == NO_NUMBER)
            && names.stream().filter(name -> !name.isWeight()).map(Name::stem).distinct().count()
                <= 1;
    Comparator<Name> order =
        isOneSeries
            ? Comparator.comparing(Name::isWeight).thenComparingInt(Name::number)
            : Comparator.comparingInt(Name::column);
    return names.stream().sorted(order).map(Name::column).toList();
  }
}
