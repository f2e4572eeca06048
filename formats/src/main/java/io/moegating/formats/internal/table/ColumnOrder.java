package io.moegating.formats.internal.table;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Puts columns named e0, e1, e10, e2, as a sort by name leaves them, in the order of their numbers.
 */
final class ColumnOrder {
  private static final Pattern NUMBERED = Pattern.compile("(\\D*+)(\\d{1,9})\\D*");

  private record Name(int column, String stem, int number) {
    boolean isWeight() {
      return stem.startsWith("weight");
    }
  }

  private ColumnOrder() {}

  /** Unchanged unless the names are one numbered series, perhaps beside another of weights. */
  static List<Integer> of(List<Integer> columns, IntFunction<String> nameOf) {
    List<Name> names = new ArrayList<>();
    for (int column : columns) {
      Matcher name = NUMBERED.matcher(nameOf.apply(column));
      if (!name.matches()) {
        return columns;
      }
      names.add(new Name(column, name.group(1), Integer.parseInt(name.group(2))));
    }
    if (names.stream().filter(name -> !name.isWeight()).map(Name::stem).distinct().count() > 1) {
      return columns;
    }
    return names.stream()
        .sorted(Comparator.comparing(Name::isWeight).thenComparingInt(Name::number))
        .map(Name::column)
        .toList();
  }
}
