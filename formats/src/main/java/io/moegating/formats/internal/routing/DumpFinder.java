package io.moegating.formats.internal.routing;

import static io.moegating.formats.internal.routing.TensorNames.containing;
import static io.moegating.formats.internal.routing.TensorNames.preferring;

import io.moegating.formats.FileException;
import io.moegating.formats.internal.Inputs;
import io.moegating.formats.internal.Tensor;
import io.moegating.formats.internal.TensorFile;
import io.moegating.formats.internal.ValueType;
import io.moegating.formats.internal.routing.Dump.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds, among a file's tensors, the hidden states, the logits, or the ids and their weights. */
final class DumpFinder {
  private static final int SNIFFED_ROWS = 16;
  static final String REMEDY = "choose as FILE:TENSOR, where * stands for the layer";
  static final Predicate<String> ROUTER_LOGITS = containing("(rout|gat).*logit");
  private static final Predicate<String> LOGITS = containing("logit");
  private static final Predicate<String> MASK = containing("mask$");
  private static final Predicate<String> ROUTING_MAP = containing("rout.*map|(^|[._])map([._]|$)");
  private static final Predicate<String> IDS = containing("indices|expert|top_?k|rout|selected");

  private final TensorFile file;
  private final boolean hasNumbers;
  private final Selection selection;
  private final Inputs inputs;
  private final Map<String, Tensor> readable = new LinkedHashMap<>();
  private final Map<String, FileException> unreadable = new LinkedHashMap<>();

  DumpFinder(TensorFile file, Selection selection, Inputs inputs) {
    this.inputs = inputs;
    this.file = file;
    this.selection = selection;
    for (String name : file.names()) {
      try {
        readable.put(name, file.tensor(name));
      } catch (FileException e) {
        unreadable.put(name, e);
      }
    }
    hasNumbers = readable.values().stream().anyMatch(tensor -> tensor.type() != ValueType.BOOL);
  }

  Dump find() throws FileException {
    List<String> names =
        TensorNames.matching(file, selection.tensor()).stream()
            .filter(
                name -> selection.tensor() != null || !(isParameter(name) || isOtherBoolean(name)))
            .toList();
    Kind kind = selection.kind() == null ? kindOf(names) : selection.kind();
    List<String> candidates = candidates(names, kind);
    IdShapes shapes = new IdShapes(file, selection, inputs);
    List<List<Tensor>> sequences =
        kind == Kind.IDS ? shapes.sequencesAmong(candidates, readable) : List.of();
    if (!sequences.isEmpty()) {
      JoinedIds joined = JoinedIds.of(sequences, selection.layout(), inputs);
      return new Dump(kind, Layers.along(1, joined.ids(), null), joined.lengths());
    }
    TensorNames.Family family = TensorNames.family(file, candidates, REMEDY);
    Map<List<String>, List<Tensor>> weights = kind == Kind.IDS ? possibleWeights() : Map.of();
    List<Layer> layers = new ArrayList<>();
    for (Map.Entry<Integer, String> member : family.names().entrySet()) {
      Tensor values = file.tensor(member.getValue());
      Layer layer =
          new Layer(
              member.getKey(), values, weightsOf(values, weights, family.names().size() == 1));
      layers.add(kind == Kind.IDS ? shapes.unflattened(layer, family.numbering()) : layer);
    }
    Layers cut = cut(new Layers(file.path(), layers, family.numbering()), kind);
    for (Layer layer : cut.all()) {
      checkShape(layer.values(), kind);
    }
    boolean hasMaps = cut.all().stream().anyMatch(layer -> layer.values().type() == ValueType.BOOL);
    return new Dump(
        kind, hasMaps ? RoutingMaps.toIds(cut, selection.experts(), inputs) : cut, List.of());
  }

  /** Booleans are a routing map only by their name, or where the file has nothing else. */
  private boolean isOtherBoolean(String name) {
    return holds(name, tensor -> tensor.type() == ValueType.BOOL)
        && !ROUTING_MAP.test(name)
        && (MASK.test(name) || hasNumbers);
  }

  private boolean isParameter(String name) {
    return selection.kind() == Kind.HIDDEN_STATES
        ? RouterNames.isParameter(name)
        : Biases.isBiasName(name);
  }

  /** Floats beside integers of the same shape are those ids' weights. */
  private Kind kindOf(List<String> names) throws FileException {
    List<Tensor> tensors =
        names.stream().flatMap(name -> Stream.ofNullable(readable.get(name))).toList();
    if (file.isText()) {
      boolean hasIds =
          names.stream().anyMatch(name -> name.endsWith("indices"))
              || (selection.prefersIds() && !startsWithFractions(tensors.get(0)));
      return hasIds ? Kind.IDS : Kind.LOGITS;
    }
    if (selection.prefersIds()) {
      return tensors.stream().anyMatch(tensor -> mayBeIds(tensor, tensors))
              || tensors.stream().noneMatch(tensor -> tensor.type().isFloat())
          ? Kind.IDS
          : Kind.LOGITS;
    }
    Set<List<Long>> floatShapes =
        tensors.stream()
            .filter(tensor -> tensor.type().isFloat())
            .map(Tensor::shape)
            .collect(Collectors.toSet());
    boolean hasIds =
        tensors.stream()
            .anyMatch(
                tensor ->
                    !tensor.type().isFloat()
                        && !MASK.test(tensor.name())
                        && (floatShapes.isEmpty() || floatShapes.contains(tensor.shape())));
    return hasIds && (floatShapes.isEmpty() || names.stream().noneMatch(LOGITS))
        ? Kind.IDS
        : Kind.LOGITS;
  }

  private static boolean startsWithFractions(Tensor table) throws FileException {
    double[] values = table.range(0, 0, Math.min(table.shape().get(0), SNIFFED_ROWS)).doubles();
    return Arrays.stream(values).anyMatch(value -> Math.abs(value - Math.rint(value)) > 0);
  }

  /** Beside logits, integers such as the token ids are told from expert ids by their rows. */
  private static boolean mayBeIds(Tensor tensor, List<Tensor> all) {
    if (tensor.type().isFloat() || tensor.rank() == 0 || MASK.test(tensor.name())) {
      return false;
    }
    Optional<Tensor> logits =
        all.stream()
            .filter(other -> other.type().isFloat() && LOGITS.test(other.name()))
            .findFirst();
    return logits.isEmpty()
        || IDS.test(tensor.name())
        || (tensor.rank() > 1 && tensor.rows() % Math.max(1, logits.get().rows()) == 0);
  }

  private List<String> candidates(List<String> names, Kind kind) throws FileException {
    // An unreadable tensor stays in, so that one that was meant gives its error.
    List<String> fitting =
        names.stream()
            .filter(
                name -> unreadable.containsKey(name) || holds(name, tensor -> fits(tensor, kind)))
            .toList();
    if (fitting.isEmpty()) {
      throw file.problem(
          "it has no tensor of "
              + kind.description
              + (file.has("") ? "" : "; it has " + TensorFile.list(file.names())));
    }
    if (kind == Kind.IDS) {
      fitting =
          preferring(preferring(preferring(fitting, containing("indices")), IDS), MASK.negate());
    } else if (kind == Kind.HIDDEN_STATES) {
      fitting = preferring(preferring(fitting, RouterNames.HIDDEN_STATES), LOGITS.negate());
    } else {
      fitting =
          withFamilies(
              fitting,
              name ->
                  holds(name, tensor -> tensor.columns() == selection.experts())
                      || (unreadable.containsKey(name) && LOGITS.test(name)));
      fitting =
          preferring(preferring(preferring(fitting, ROUTER_LOGITS), LOGITS), "logits"::equals);
    }
    return withFamilies(fitting, readable::containsKey);
  }

  /** Prefers whole families, so that a layer that differs is reported and not dropped. */
  private static List<String> withFamilies(List<String> names, Predicate<String> preference) {
    Set<String> families =
        names.stream().filter(preference).map(TensorNames::familyOf).collect(Collectors.toSet());
    return preferring(names, name -> families.contains(TensorNames.familyOf(name)));
  }

  private boolean holds(String name, Predicate<Tensor> test) {
    Tensor tensor = readable.get(name);
    return tensor != null && test.test(tensor);
  }

  private boolean fits(Tensor tensor, Kind kind) {
    return tensor.rank() > 0 && (file.isText() || tensor.type().isFloat() == (kind != Kind.IDS));
  }

  /** By the numbers in their names. */
  private Map<List<String>, List<Tensor>> possibleWeights() throws FileException {
    for (Map.Entry<String, FileException> failure : unreadable.entrySet()) {
      if (failure.getKey().contains("weight")) {
        throw failure.getValue();
      }
    }
    List<String> floats =
        readable.keySet().stream()
            .filter(
                name ->
                    file.isText()
                        ? name.endsWith("weights")
                        : holds(name, tensor -> tensor.type().isFloat()))
            .toList();
    return preferring(floats, containing("weight")).stream()
        .flatMap(name -> Stream.ofNullable(readable.get(name)))
        .collect(Collectors.groupingBy(tensor -> TensorNames.numbersIn(tensor.name())));
  }

  private @Nullable Tensor weightsOf(
      Tensor ids, Map<List<String>, List<Tensor>> possible, boolean isOnlyLayer)
      throws FileException {
    List<Tensor> near =
        possible.getOrDefault(
            TensorNames.numbersIn(ids.name()),
            isOnlyLayer ? possible.values().stream().flatMap(List::stream).toList() : List.of());
    // A routing map has the shape of the logits, which are not its weights.
    List<Tensor> fitting =
        near.stream()
            .filter(tensor -> tensor.shape().equals(ids.shape()))
            .filter(tensor -> ids.type() != ValueType.BOOL || !LOGITS.test(tensor.name()))
            .toList();
    if (fitting.size() > 1) {
      throw ids.problem(
          "could have its weights in any of "
              + TensorFile.list(fitting.stream().map(Tensor::name).toList())
              + "; save only one");
    }
    if (fitting.isEmpty() && near.size() == 1 && near.get(0).name().endsWith("weights")) {
      throw near.get(0)
          .problem("has shape " + near.get(0).shape() + ", and its ids have " + ids.shape());
    }
    return fitting.isEmpty() ? null : fitting.get(0);
  }

  private Layers cut(Layers layers, Kind kind) throws FileException {
    Layer first = layers.all().get(0);
    int rank = first.values().rank();
    boolean isServerDump =
        kind == Kind.IDS && (rank == 3 || rank == 4) && layers.numbering() == Layers.Numbering.NONE;
    int given =
        Objects.requireNonNullElse(
            selection.layerAxis(), isServerDump ? rank - 2 : Selection.NO_AXIS);
    if (given == Selection.NO_AXIS || (selection.axisIsShared() && layers.size() > 1)) {
      return layers;
    }
    if (layers.size() > 1) {
      throw file.problem("it has a tensor for each layer, so --layer-axis does not apply");
    }
    int axis = given < 0 ? given + rank : given;
    if (axis < 0 || axis >= rank - 1) {
      throw first
          .values()
          .problem(
              "has shape %s, and --layer-axis %d is not an axis before the last"
                  .formatted(first.values().shape(), given));
    }
    return Layers.along(axis, first.values(), first.weights());
  }

  private static void checkShape(Tensor values, Kind kind) throws FileException {
    String last = kind.lastAxis;
    if (values.rank() < 1 || values.rank() > 3) {
      throw values.problem(
          "has shape %s, but must be [tokens, %s] or [batch, tokens, %s]; if an axis is the layer, name it with --layer-axis N"
              .formatted(values.shape(), last, last));
    }
    if (values.columns() < 1 || values.columns() > Tensor.MAX_COLUMNS) {
      throw values.problem(
          "has shape %s, but its last axis (%s) must be 1 to 65,536"
              .formatted(values.shape(), last));
    }
  }
}
