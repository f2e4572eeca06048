package io.moegating.formats.internal.routing;

import static io.moegating.formats.internal.routing.TensorNames.containing;
import static io.moegating.formats.internal.routing.TensorNames.preferring;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.Checkpoint;
import io.moegating.formats.internal.Inputs;
import io.moegating.formats.internal.Tensor;
import io.moegating.formats.internal.TensorFile;
import io.moegating.formats.internal.routing.Layers.Numbering;
import io.moegating.formats.internal.table.TableOptions;
import io.moegating.models.LayerKind;
import io.moegating.models.ModelRouter;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The biases of a file or a checkpoint, and which layer each belongs to. */
public final class Biases {
  /** gpt-oss's router.bias is left out: it is part of the logits. */
  private static final Predicate<String> IN_CHECKPOINT =
      containing("(correction_bias|expert_bias|router_bias|(^|\\.)gate\\.bias)$");

  private static final Predicate<String> IN_DUMP =
      containing("^(layers?[._]?\\d+[._])?bias(es)?([._]?\\d+)?$");
  private static final String REMEDY = "choose with --bias FILE:NAME, where * stands for the layer";

  private final TensorFile file;
  private final TensorNames.Family family;
  private final Inputs inputs;

  private Biases(TensorFile file, List<String> names, Inputs inputs) throws FileException {
    this.file = file;
    this.inputs = inputs;
    family = TensorNames.family(file, preferring(names, containing("(^|\\.)mtp").negate()), REMEDY);
  }

  static boolean isBiasName(String name) {
    return IN_CHECKPOINT.test(name) || IN_DUMP.test(name);
  }

  /** Those saved with the logits, if any. */
  public static Optional<Biases> within(TensorFile file, Inputs inputs) throws FileException {
    List<String> names = file.names().stream().filter(Biases::isBiasName).toList();
    return names.isEmpty() ? Optional.empty() : Optional.of(new Biases(file, names, inputs));
  }

  /** Those of a file or a checkpoint. */
  public static Biases at(Place place, TableOptions table, Inputs inputs) throws FileException {
    Path path = place.path();
    String tensor = place.tensor();
    TensorFile file =
        Checkpoint.isAt(path)
            ? Checkpoint.read(
                path, tensor == null ? IN_CHECKPOINT : TensorNames.glob(tensor), inputs)
            : inputs.open(path, table);
    List<String> names = TensorNames.matching(file, tensor);
    if (tensor == null) {
      names = preferring(names, Biases::isBiasName);
    }
    if (names.isEmpty() || (tensor == null && names.stream().allMatch(containing("logit")))) {
      throw file.problem("it has no tensor that is named like a router's bias; " + REMEDY);
    }
    return new Biases(file, names, inputs);
  }

  /**
   * Reads the bias of each wanted layer.
   *
   * @param input all the layers of the logits
   * @param wanted those that will be routed
   * @return the biases by the layers' numbers
   */
  public Map<Integer, float[]> match(
      LayerNumbers input, List<Integer> wanted, int experts, @Nullable ModelRouter model)
      throws FileException {
    Map<Integer, TensorFile.Entry> offered = new TreeMap<>();
    boolean isNumbered = family.numbering() == Numbering.NAMES;
    if (family.names().size() == 1) {
      Layers rows = rowsOf(file.tensor(family.names().firstEntry().getValue()), experts, model);
      rows.all().forEach(row -> offered.put(row.number(), row::values));
      isNumbered = rows.numbering() == Numbering.NAMES || rows.numbering() == Numbering.MODEL;
    } else {
      // Names that count from 0 may have left out the dense layers, as those of logits may.
      Optional<List<Integer>> whole =
          model != null && family.names().lastKey() == family.names().size() - 1
              ? Layers.wholeOf(model, family.names().size())
              : Optional.empty();
      family
          .names()
          .forEach(
              (number, name) ->
                  offered.put(
                      whole.map(layers -> layers.get(number)).orElse(number),
                      () -> file.tensor(name)));
      isNumbered |= whole.isPresent();
    }
    List<Integer> sources =
        sources(input, wanted, List.copyOf(offered.keySet()), isNumbered, model);
    Map<Integer, float[]> biases = new HashMap<>();
    for (int i = 0; i < wanted.size(); i++) {
      biases.put(
          wanted.get(i),
          valuesOf(Objects.requireNonNull(offered.get(sources.get(i))).tensor(), experts));
    }
    return biases;
  }

  /** One tensor is one layer's bias, as a row or a column, or else [layers, experts]. */
  private Layers rowsOf(Tensor tensor, int experts, @Nullable ModelRouter model)
      throws FileException {
    if (tensor.count() == experts || tensor.rank() < 2) {
      return new Layers(
          file.path(),
          List.of(new Layer(family.names().firstKey(), tensor, null)),
          family.numbering());
    }
    if (tensor.columns() != experts) {
      throw wrongShape(tensor, experts);
    }
    Layers rows = Layers.along(0, tensor, null);
    return model == null ? rows : rows.placedIn(model);
  }

  /** For each wanted layer, the number under which its bias is offered. */
  private List<Integer> sources(
      LayerNumbers input,
      List<Integer> wanted,
      List<Integer> offered,
      boolean isNumbered,
      @Nullable ModelRouter model)
      throws FileException {
    if (offered.size() == 1 && wanted.size() > 1) {
      throw file.problem(
          "it has one bias for %d layers, and each layer has its own; give --bias a [layers, experts] tensor or the checkpoint's folder"
              .formatted(wanted.size()));
    }
    boolean offersPositions = !isNumbered || offered.get(offered.size() - 1) == offered.size() - 1;
    boolean inputIsNumbered = input.numbering() == Numbering.MODEL || !input.mayBePositions();
    boolean mayBeDense =
        offersPositions
            && model != null
            && offered.stream().anyMatch(layer -> model.kindOf(layer) != LayerKind.ROUTED);
    boolean sameCount = offered.size() == wanted.size();
    if (sameCount
        && (!inputIsNumbered
            || !isNumbered
            || mayBeDense
            || (offersPositions && offered.size() > 1))) {
      if (isNumbered && !offered.equals(wanted) && input.numbering() != Numbering.NONE) {
        inputs.note(
            file.path(),
            "matched its "
                + Layers.describe(offered)
                + " in order to the logits' "
                + Layers.describe(wanted));
      }
      return offered;
    }
    if (!isNumbered && offered.size() == input.size()) {
      return wanted.stream().map(layer -> offered.get(input.numbers().indexOf(layer))).toList();
    }
    if (model != null
        && offersPositions
        && isNumbered
        && Layers.wholeOf(model, offered.size()).isEmpty()
        && offered.stream().anyMatch(layer -> model.kindOf(layer) == LayerKind.DENSE)) {
      throw file.problem(
          "it has the biases of %s, some of which are dense, so those are not the model's numbers; name each by its layer"
              .formatted(Layers.describe(offered)));
    }
    boolean namesAgree = input.numbering() == Numbering.NAMES && offersPositions;
    if (isNumbered && (inputIsNumbered || namesAgree) && offered.containsAll(wanted)) {
      return wanted;
    }
    String has =
        isNumbered
            ? "the biases of " + Layers.describe(offered)
            : offered.size() + " biases with no layer numbers";
    if (inputIsNumbered) {
      throw file.problem(
          "it has %s, and the logits are those of %s".formatted(has, Layers.describe(wanted)));
    }
    throw file.problem(
        "it has %s, and nothing says which belong to the logits' %d; %s"
            .formatted(
                has,
                wanted.size(),
                isNumbered
                    ? "give the logits' layer numbers with --layers"
                    : "give one for each, or --config and --layers"));
  }

  private float[] valuesOf(Tensor tensor, int experts) throws FileException {
    if (tensor.count() != experts) {
      throw wrongShape(tensor, experts);
    }
    float[] bias = tensor.floats();
    for (int expert = 0; expert < experts; expert++) {
      if (!Float.isFinite(bias[expert])) {
        throw tensor.problem(
            "is " + bias[expert] + " for expert " + expert + ", but a bias must be finite");
      }
    }
    if (tensor.type().isFloat() && tensor.type().bytes() < Float.BYTES) {
      inputs.note(
          file.path(),
          "the bias is "
              + tensor.type()
              + "; if it was rounded from float32, some choices will differ");
    }
    return bias;
  }

  private static FileException wrongShape(Tensor tensor, int experts) {
    return tensor.problem(
        "has shape %s, but a bias must be [%d] or [layers, %d]"
            .formatted(tensor.shape(), experts, experts));
  }
}
