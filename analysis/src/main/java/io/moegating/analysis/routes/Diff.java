package io.moegating.analysis.routes;

import io.moegating.analysis.routes.LayerPairs.Pair;
import io.moegating.analysis.routes.Lineup.Run;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.Progress;
import io.moegating.formats.internal.routing.Layer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares two routings, each token as a map from expert to weight. */
public final class Diff {
  private static final int MAX_STRETCHES = 160;
  private static final int MAX_STRETCHES_IN_ALL = 1 << 15;

  /** How close counts as the same, and how many findings are kept. */
  public record Options(double tolerance, double nearTie, int shown) {}

  /** A token, by its row in each file and by its place in A's sequence. */
  public record Where(int layer, long token, long tokenOfB, int sequence, long position) {}

  /** A token that differs. Only one whose experts differ can have a verdict. */
  public record Finding(
      Where where,
      Choices a,
      Choices b,
      boolean expertsDiffer,
      double weightGap,
      @Nullable Verdict verdict) {}

  /** Hears of each token that differs, at the first layer in which it does. */
  public interface Partings {
    void add(Where where) throws FileException;
  }

  private final Side a;
  private final Side b;
  private final LayerPairs layers;
  private final Lineup lineup;
  private final Options options;
  private final List<Tally> tallies = new ArrayList<>();
  private final List<SequenceTally> sequences;
  private final List<Finding> findings = new ArrayList<>();
  private final TokenSet parted = new TokenSet();
  private final TokenSet hadOtherExperts = new TokenSet();
  private final SuspectSearch search = new SuspectSearch();

  private Partings partings = where -> {};
  private boolean comparedWeights;
  private boolean metPadding;

  public Diff(Side a, Side b, LayerPairs layers, Lineup lineup, Options options) {
    this.a = a;
    this.b = b;
    this.layers = layers;
    this.lineup = lineup;
    this.options = options;
    sequences = IntStream.range(0, lineup.sequences()).mapToObj(SequenceTally::new).toList();
    lineup.runs().forEach(run -> sequences.get(run.sequence()).tokens += run.length());
  }

  public void compare(Partings partings, Progress progress) throws FileException {
    this.partings = partings;
    long tokens = Math.max(1, lineup.tokens());
    int most = Math.min(MAX_STRETCHES, MAX_STRETCHES_IN_ALL / layers.pairs.size());
    long stretch = (tokens + most - 1) / most;
    long bytes = layers.pairs.stream().mapToLong(pair -> bytesOf(pair, tokens)).sum();
    try (Progress.Task task = progress.start("comparing", bytes)) {
      for (Pair pair : layers.pairs) {
        Tally tally = new Tally(pair.number(), (int) ((tokens + stretch - 1) / stretch), stretch);
        tallies.add(tally);
        Examples examples = new Examples(options.shown());
        compareLayer(pair, tally, examples, task);
        new LayerCauses(pair, a, b, lineup).addTo(tally, options.nearTie());
        search.add(tally, examples);
      }
    }
  }

  private static long bytesOf(Pair pair, long tokens) {
    return tokens * pair.a().columns() * pair.a().values().type().bytes();
  }

  private void compareLayer(Pair pair, Tally tally, Examples examples, Progress.Task task)
      throws FileException {
    comparedWeights |= comparesWeights(pair);
    int batch = Math.min(a.batchTokens(pair.a()), b.batchTokens(pair.b()));
    for (Run run : lineup.runs()) {
      long length = pair.lengthOf(run);
      for (long done = 0; done < length; done += batch) {
        Run part = run.part(done, Math.min(batch, length - done));
        a.read(pair.a(), part.a(), (int) part.length());
        b.read(pair.b(), part.b(), (int) part.length());
        measureLogits(pair, part, tally);
        compareBatch(pair, part, tally, examples);
        tally.tokens += part.length();
        sequences.get(run.sequence()).pairs += part.length();
        task.advance(bytesOf(pair, part.length()));
      }
    }
  }

  /** Between two files of logits, the weights would only repeat how far apart those are. */
  private boolean comparesWeights(Pair pair) {
    return a.hasWeights(pair.a())
        && b.hasWeights(pair.b())
        && !(a.isRoutedHere() && b.isRoutedHere());
  }

  private void compareBatch(Pair pair, Run run, Tally tally, Examples examples)
      throws FileException {
    boolean comparesWeights = comparesWeights(pair);
    for (int token = 0; token < run.length(); token++) {
      a.sort(token);
      b.sort(token);
      boolean expertsDiffer = !a.hasExpertsOf(b);
      double gap = expertsDiffer || !comparesWeights ? 0 : a.weightGapTo(b);
      tally.largestWeightGap = Math.max(tally.largestWeightGap, gap);
      if (!expertsDiffer && gap <= options.tolerance()) {
        continue;
      }
      metPadding |= a.isPadding(token) || b.isPadding(token);
      Where where =
          new Where(
              pair.number(),
              run.a() + token,
              run.b() + token,
              run.sequence(),
              run.position() + token);
      Verdict verdict =
          expertsDiffer
              ? Verdict.of(pair, a, b, where, token, options.nearTie()).orElse(null)
              : null;
      boolean isFirst = parted.add(where.token());
      if (isFirst) {
        partings.add(where);
      }
      if (expertsDiffer) {
        tally.addCounts(a.count(), b.count());
      }
      if (expertsDiffer && hasLogitsOfBoth()) {
        hadOtherExperts.add(where.token());
      }
      tally.add(tally.tokens + token, expertsDiffer, isFirst, verdict);
      sequences.get(run.sequence()).add(pair.number(), isFirst);
      if (examples.hasRoom(expertsDiffer)) {
        keep(
            new Finding(where, a.choices(token), b.choices(token), expertsDiffer, gap, verdict),
            examples);
      }
    }
  }

  private void keep(Finding finding, Examples examples) {
    examples.add(finding);
    if (findings.size() < options.shown()) {
      findings.add(finding);
    }
  }

  private void measureLogits(Pair pair, Run run, Tally tally) throws FileException {
    SideLogits ofA = a.logits;
    SideLogits ofB = b.logits;
    if (ofA == null || ofB == null) {
      return;
    }
    Layer layerOfA = ofA.of(pair.a());
    Layer layerOfB = ofB.of(pair.b());
    if (layerOfA == null || layerOfB == null) {
      return;
    }
    ofA.reader.read(layerOfA, run.a(), (int) run.length());
    ofB.reader.read(layerOfB, run.b(), (int) run.length());
    LogitGap gap = tally.logitGap == null ? new LogitGap() : tally.logitGap;
    tally.logitGap = gap;
    for (int token = 0; token < run.length(); token++) {
      if (!a.isPadding(token) && !b.isPadding(token)) {
        gap.add(ofA.row(token), ofB.row(token), !hadOtherExperts.contains(run.a() + token));
      }
    }
  }

  public List<Tally> tallies() {
    return Collections.unmodifiableList(tallies);
  }

  public List<Tally> differingLayers() {
    return tallies.stream().filter(tally -> tally.different() > 0).toList();
  }

  public List<SequenceTally> sequences() {
    return sequences;
  }

  public List<Finding> findings() {
    return Collections.unmodifiableList(findings);
  }

  /** Empty if no layer stands out, which takes the logits of both sides. */
  public Optional<Suspect> suspect() {
    return search.result();
  }

  public List<String> mismatches() {
    List<String> all = new ArrayList<>(layers.mismatches);
    if (lineup.mismatch() != null) {
      all.add(lineup.mismatch());
    }
    return all;
  }

  public long sum(ToLongFunction<Tally> count) {
    return tallies.stream().mapToLong(count).sum();
  }

  public long tokens() {
    return lineup.tokens();
  }

  /** The share of the pairs of token and layer that differ. */
  public double rate() {
    return (double) sum(Tally::different) / (double) Math.max(1, sum(Tally::tokens));
  }

  public boolean isSame() {
    return mismatches().isEmpty() && sum(Tally::different) == 0;
  }

  public double tolerance() {
    return options.tolerance();
  }

  public boolean hasLayers() {
    return a.source.hasLayers() || b.source.hasLayers();
  }

  public boolean hasLogits() {
    return a.logits != null || b.logits != null;
  }

  public boolean hasLogitsOfBoth() {
    return a.logits != null && b.logits != null;
  }

  public boolean routedBoth() {
    return a.isRoutedHere() && b.isRoutedHere();
  }

  public boolean comparedWeights() {
    return comparedWeights;
  }

  /** Whether some token is padding on one side only. */
  public boolean metPadding() {
    return metPadding;
  }

  /** Among tokens with the same experts. */
  public double largestWeightGap() {
    return tallies.stream().mapToDouble(tally -> tally.largestWeightGap).max().orElse(0);
  }
}
