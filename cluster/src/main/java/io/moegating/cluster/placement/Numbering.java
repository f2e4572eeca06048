package io.moegating.cluster.placement;

import static io.moegating.cluster.placement.Limits.inRange;
import static io.moegating.cluster.placement.Limits.require;

import java.util.List;
import java.util.stream.IntStream;

/** Which of a model's layers the rows of a load or a placement stand for. */
record Numbering(List<Integer> numbers, int modelLayers) {
  Numbering {
    numbers = List.copyOf(numbers);
    inRange("the number of layers", numbers.size(), 1, Limits.LAYERS);
    inRange("the number of the model's layers", modelLayers, 1, Limits.LAYERS);
    int previous = -1;
    for (int number : numbers) {
      inRange("a layer's number", number, 0, modelLayers - 1);
      require(number > previous, "layer %d follows layer %d", number, previous);
      previous = number;
    }
  }

  static Numbering plain(int rows) {
    inRange("the number of layers", rows, 1, Limits.LAYERS);
    return new Numbering(IntStream.range(0, rows).boxed().toList(), rows);
  }

  /** Whether the rows are just counted from 0, which is all that most files tell. */
  boolean isPlain() {
    return numbers.size() == modelLayers;
  }
}
