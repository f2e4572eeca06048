package io.moegating.cli.route;

import io.moegating.GateSpec;
import io.moegating.analysis.routes.Side;
import io.moegating.analysis.routes.Source;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.Inputs;
import io.moegating.formats.internal.TensorFile;
import io.moegating.formats.internal.routing.Dump;
import io.moegating.formats.internal.routing.Place;
import io.moegating.formats.internal.routing.TokenMask;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The two files that {@code moe diff} compares, and the logits that each chose from. */
final class DiffSides {
  private static final int MAX_MASKS_TRIED = 4;

  /** {@code files} are those of A and B. */
  record Opened(Side a, Side b, List<TensorFile> files) implements AutoCloseable {
    /** Those in the two files that can be read. */
    List<TokenMask> masks() {
      List<TokenMask> masks = new ArrayList<>();
      for (TensorFile file : files) {
        for (String name : TokenMask.namesIn(file).stream().limit(MAX_MASKS_TRIED).toList()) {
          try {
            masks.add(TokenMask.read(file, name));
          } catch (FileException ignored) {
            // Only its name made it look like a mask of tokens.
          }
        }
      }
      return masks;
    }

    @Override
    public void close() {
      a.close();
      b.close();
    }
  }

  @Parameters(
      index = "0",
      paramLabel = "A[:TENSOR]",
      description = "Expert ids, with or without weights; or logits, which are routed here.")
  private String first;

  @Parameters(index = "1", paramLabel = "B[:TENSOR]", description = "The same from another engine.")
  private String second;

  @Option(
      names = "--logits",
      paramLabel = "FILE[:TENSOR]",
      description =
          "A's logits, to say whether a near tie or a changed rule explains each difference.")
  private @Nullable String logits;

  @Option(
      names = "--b-logits",
      paramLabel = "FILE[:TENSOR]",
      description = "B's logits, to say how far they are from A's, and what that explains.")
  private @Nullable String logitsOfB;

  @Option(
      names = "--own-logits",
      description = "Take each side's logits from the file that holds its ids, if it has any.")
  private boolean usesOwnLogits;

  @Option(
      names = "--logits-layer-axis",
      paramLabel = "N",
      description = "The axis of the logits that counts layers (default: --layer-axis).")
  private @Nullable String logitsAxis;

  @Option(
      names = "--b-layer-axis",
      paramLabel = "N",
      description = "The axis of B that counts layers (default: --layer-axis).")
  private @Nullable String secondAxis;

  Opened open(DumpFlags flags, Inputs inputs) throws FileException {
    DumpFlags.Outline ofA = outline(first, null, flags, inputs);
    DumpFlags.Outline ofB =
        outline(second, LayerFlags.parseAxis("--b-layer-axis", secondAxis), flags, inputs);
    Source a = flags.open(ofA, inputs);
    Source b = flags.open(ofB, inputs);
    Source forA = openLogits(logits, ofA, a, flags, inputs);
    Source forB = openLogits(logitsOfB, ofB, b, flags, inputs);
    checkLayers(a, b, "--layer-axis");
    checkLayers(b, a, "--b-layer-axis");
    if (usesOwnLogits && forA == null && forB == null && a.spec() == null && b.spec() == null) {
      throw new IllegalArgumentException(
          "neither file has a tensor that is named like router_logits; say where they are with --logits FILE:TENSOR");
    }
    // One file of logits goes with the side that it fits.
    if (logits != null
        && forA != null
        && forB == null
        && b.spec() == null
        && (a.spec() != null || (forA.tokens() != a.tokens() && forA.tokens() == b.tokens()))) {
      forB = forA;
      forA = null;
    }
    if ((forA != null && a.spec() != null) || (forB != null && b.spec() != null)) {
      throw new IllegalArgumentException(
          "a side that holds logits needs no --logits or --b-logits");
    }
    int experts = experts(Stream.of(a, b, forA, forB).filter(Objects::nonNull).toList(), flags);
    return new Opened(
        new Side(a, forA, experts), new Side(b, forB, experts), List.of(ofA.file(), ofB.file()));
  }

  private static DumpFlags.Outline outline(
      String name, @Nullable Integer ownAxis, DumpFlags flags, Inputs inputs) throws FileException {
    Place place = Place.parse(name).orTensor(flags.layers.tensor);
    return flags.outlineOfSide(
        place, ownAxis == null ? flags.layers.axis() : ownAxis, ownAxis == null, inputs);
  }

  /** Those that {@code name} gives, or else those beside the ids if they were asked for. */
  private @Nullable Source openLogits(
      @Nullable String name, DumpFlags.Outline side, Source ids, DumpFlags flags, Inputs inputs)
      throws FileException {
    if (name != null) {
      return openLogits(Place.parse(name), flags.layers.axis(), ids, flags, inputs);
    }
    if (ids.spec() != null || !Dump.namesRouterLogits(side.file())) {
      return null;
    }
    if (!usesOwnLogits) {
      inputs.note(ids.file(), "it holds logits too, which --own-logits would put to use");
      return null;
    }
    return openLogits(
        new Place(ids.file(), null), side.selection().layerAxis(), ids, flags, inputs);
  }

  private Source openLogits(
      Place place, @Nullable Integer sharedAxis, Source ids, DumpFlags flags, Inputs inputs)
      throws FileException {
    Integer own = LayerFlags.parseAxis("--logits-layer-axis", logitsAxis);
    Source source =
        flags.open(place, Dump.Kind.LOGITS, own == null ? sharedAxis : own, own == null, inputs);
    checkLayers(source, ids, "--logits-layer-axis");
    return source;
  }

  private static void checkLayers(Source logits, Source other, String flag) throws FileException {
    if (logits.spec() != null && !logits.hasLayers() && other.layers().size() > 1) {
      throw new FileException(
          logits.file(),
          "it was read as one layer, and %s has %d; name its layers' axis with %s N"
              .formatted(other.file(), other.layers().size(), flag));
    }
  }

  private int experts(List<Source> sources, DumpFlags flags) throws FileException {
    List<Integer> widths =
        sources.stream()
            .map(Source::spec)
            .filter(Objects::nonNull)
            .map(GateSpec::experts)
            .distinct()
            .toList();
    if (widths.size() > 1) {
      throw new IllegalArgumentException(
          "the two sides' logits have " + widths.get(0) + " and " + widths.get(1) + " experts");
    }
    if (widths.isEmpty() && (logitsAxis != null || flags.hasRulesForLogits())) {
      throw new IllegalArgumentException(
          "a bias and a gate's rules serve to judge ties, which takes --logits");
    }
    return widths.isEmpty() ? flags.gate.experts().orElse(GateSpec.MAX_EXPERTS) : widths.get(0);
  }
}
