package io.moegating.formats.internal.routing;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.Tensor;
import io.moegating.models.LayerKind;
import io.moegating.models.ModelRouter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The layers of one file, in numeric order. */
public record Layers(Path file, List<Layer> all, Numbering numbering) {
  public static final int MAX_LAYERS = 4096;

  /** How far the layers' numbers can be trusted. */
  public enum Numbering {
    /** One layer, which could be any. */
    NONE,
    /** Places in a list, which may have left out the dense layers. */
    POSITIONS,
    /** From the tensors' names, which may be the model's numbers or places in a list. */
    NAMES,
    /** The model's own. */
    MODEL
  }

  /** Cuts a tensor, and its weights, along an axis. */
  static Layers along(int axis, Tensor values, @Nullable Tensor weights) throws FileException {
    long count = values.shape().get(axis);
    if (count < 1 || count > MAX_LAYERS) {
      throw values.problem(
          "has %d layers along axis %d, but must have 1 to %d".formatted(count, axis, MAX_LAYERS));
    }
    List<Layer> layers = new ArrayList<>();
    for (int layer = 0; layer < count; layer++) {
      layers.add(
          new Layer(
              layer, values.at(axis, layer), weights == null ? null : weights.at(axis, layer)));
    }
    return new Layers(values.source().path(), layers, Numbering.POSITIONS);
  }

  public int size() {
    return all.size();
  }

  public List<Integer> numbers() {
    return all.stream().map(Layer::number).toList();
  }

  public LayerNumbers layerNumbers() {
    return new LayerNumbers(numbers(), numbering);
  }

  public Optional<Layer> find(int number) {
    return all.stream().filter(layer -> layer.number() == number).findAny();
  }

  /** Gives the layers, in order, the model's numbers. */
  public Layers numbered(List<Integer> numbers) throws FileException {
    if (numbers.size() != size()) {
      throw new FileException(
          file,
          "--layers must name as many layers as it has, %d, and names %d"
              .formatted(size(), numbers.size()));
    }
    List<Layer> renumbered =
        IntStream.range(0, size()).mapToObj(i -> all.get(i).numbered(numbers.get(i))).toList();
    return new Layers(file, renumbered, Numbering.MODEL);
  }

  /** Whether the numbers may be mere places in a list. */
  public boolean mayBePositions() {
    return layerNumbers().mayBePositions();
  }

  /** Takes the model's numbers where it leaves no doubt about them. */
  public Layers placedIn(ModelRouter model) throws FileException {
    if (numbering == Numbering.NONE || numbering == Numbering.MODEL) {
      return this;
    }
    Optional<List<Integer>> whole = wholeOf(model, size());
    if (!mayBePositions()) {
      boolean countsFromOne = all.get(0).number() == 1 && all.get(size() - 1).number() == size();
      if (countsFromOne
          && whole.filter(numbers -> !numbers.equals(numbers())).isPresent()
          && numbers().stream().anyMatch(layer -> model.kindOf(layer) != LayerKind.ROUTED)) {
        throw new FileException(
            file,
            "its %s may count from 1, and so be the model's %s; give their numbers with --layers"
                .formatted(describe(numbers()), describe(whole.orElseThrow())));
      }
      return numbered(numbers());
    }
    if (whole.isPresent()) {
      return numbered(whole.get());
    }
    boolean namesFit =
        numbering == Numbering.NAMES
            && numbers().stream().allMatch(layer -> model.kindOf(layer) != LayerKind.DENSE);
    return namesFit ? numbered(numbers()) : this;
  }

  /** The model's layers, those with experts, or those it routes: whichever are that many. */
  public static Optional<List<Integer>> wholeOf(ModelRouter model, long count) {
    return Stream.of(
            model.layers(LayerKind.values()),
            model.layers(LayerKind.ROUTED, LayerKind.HASHED),
            model.layers(LayerKind.ROUTED))
        .filter(numbers -> count > 0 && numbers.size() == count)
        .findFirst();
  }

  /** Numbers as people write them: 0, 3-60. */
  public static String describe(List<Integer> numbers) {
    List<String> ranges = new ArrayList<>();
    for (int first = 0, last = 0; first < numbers.size(); first = ++last) {
      while (last + 1 < numbers.size() && numbers.get(last + 1) == numbers.get(last) + 1) {
        last++;
      }
      ranges.add(numbers.get(first) + (last > first ? "-" + numbers.get(last) : ""));
    }
    return (numbers.size() == 1 ? "layer " : "layers ") + String.join(", ", ranges);
  }
}
