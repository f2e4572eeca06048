package io.moegating.cluster.placement.internal;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;

/** Spends copies on the layers where each saves the most time. */
public final class Budget {
  private record Upgrade(int layer, Option option, double gainPerCopy) {}

  private final List<List<Option>> options;
  private final double copyCost;
  private final List<Option> chosen = new ArrayList<>();
  private long copiesLeft;

  private Budget(List<List<Option>> options, long mostCopies, double copyCost) {
    this.options = options;
    this.copyCost = copyCost;
    options.forEach(layer -> chosen.add(layer.get(0)));
    copiesLeft = mostCopies - chosen.stream().mapToLong(Option::copies).sum();
  }

  /**
   * Chooses an option for each layer. A layer's first option is the least that must be done, and is
   * taken even beyond the budget. A further copy must save more time than {@code copyCost}.
   */
  public static List<Option> choose(List<List<Option>> options, long mostCopies, double copyCost) {
    Budget budget = new Budget(options, mostCopies, copyCost);
    budget.spend();
    return budget.chosen;
  }

  private void spend() {
    PriorityQueue<Upgrade> queue =
        new PriorityQueue<>(
            Comparator.comparingDouble(Upgrade::gainPerCopy)
                .reversed()
                .thenComparingInt(Upgrade::layer));
    for (int layer = 0; layer < options.size(); layer++) {
      bestUpgrade(layer).ifPresent(queue::add);
    }
    while (!queue.isEmpty()) {
      Upgrade upgrade = queue.remove();
      int added = upgrade.option().copies() - chosen.get(upgrade.layer()).copies();
      if (canAfford(added)) {
        chosen.set(upgrade.layer(), upgrade.option());
        copiesLeft -= added;
      }
      bestUpgrade(upgrade.layer()).ifPresent(queue::add);
    }
  }

  private Optional<Upgrade> bestUpgrade(int layer) {
    Option now = chosen.get(layer);
    return options.get(layer).stream()
        .filter(option -> option.peak() < now.peak() && canAfford(option.copies() - now.copies()))
        .map(option -> new Upgrade(layer, option, gainPerCopy(now, option)))
        .filter(upgrade -> upgrade.gainPerCopy() > copyCost)
        .max(Comparator.comparingDouble(Upgrade::gainPerCopy));
  }

  private boolean canAfford(int copies) {
    return copies <= Math.max(0, copiesLeft);
  }

  private static double gainPerCopy(Option now, Option next) {
    int added = next.copies() - now.copies();
    return added > 0 ? (now.peak() - next.peak()) / added : Double.POSITIVE_INFINITY;
  }
}
