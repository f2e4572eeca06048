package io.moegating.cli.route;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.moegating.analysis.routes.Cause;
import io.moegating.analysis.routes.Diff;
import io.moegating.analysis.routes.LogitGap;
import io.moegating.analysis.routes.SequenceTally;
import io.moegating.analysis.routes.Suspect;
import io.moegating.analysis.routes.Tally;
import io.moegating.analysis.routes.Verdict;
import io.moegating.formats.internal.Json;
import io.moegating.formats.internal.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What {@code moe diff --json} prints. */
final class DiffJson {
  private static final int VERSION = 1;

  static final String HELP =
      """

      --json prints these keys. A pair is one token in one layer.

      The whole has "version" (1), "same", "passed" (whether the exit status is 0), "tokens", \
      "differing_tokens", "pairs", "differing_pairs", "rate" (of the pairs), "compared_weights", \
      "mismatches" (layers or tokens that only one side has), "notes" and three lists. \
      If a layer stands out, "look_first" has that "layer", its "step" (logits, bias, choice or \
      weights), whether that "may_be_rounding", and some "differences" of that layer.

      Each of "layers" has "layer", "tokens", "rate", and the numbers of tokens that have \
      "other_experts", have only "other_weights", or first differ there ("first_partings"). \
      With logits it has "near_ties" and "largest_gap". A "cause", if one is found, says that a \
      "side" routes "as_if" it made some change: of the "tokens" tried, so many go "against" the \
      logits, and so many are "left" after the change. A "weights_cause" says the same of the \
      weights. With the logits of both sides, \
      "from_logits" counts the tokens, near ties apart, where each side follows its own. Those that \
      it takes different biases to explain are counted in "from_bias" instead. \
      "logits_apart" then has their "largest" and "rms" difference and their "drift", and counts the differences \
      that are "not_finite".

      Each of "sequences" has "sequence", "tokens", "differing_tokens", "differing_pairs", "rate" \
      and, if it differs, "first_layer".

      Each of "differences" has "layer", the row in each file ("token" and "b_token"), \
      "sequence", and the "position" in A's sequence, padding included. The sides "a" and "b" have \
      "experts" and perhaps "weights". With logits it has "near_tie", "a_fits_logits" and \
      "b_fits_logits", and with those of both sides "b_fits_own_logits".\
      """;

  private DiffJson() {}

  static ObjectNode of(Diff diff, boolean passed, List<String> notes) {
    ObjectNode json =
        Json.object().put("version", VERSION).put("same", diff.isSame()).put("passed", passed);
    json.put("tokens", diff.tokens()).put("differing_tokens", diff.sum(Tally::firstPartings));
    json.put("pairs", diff.sum(Tally::tokens)).put("differing_pairs", diff.sum(Tally::different));
    json.put("rate", diff.rate());
    json.put("compared_weights", diff.comparedWeights()).putPOJO("mismatches", diff.mismatches());
    diff.suspect().ifPresent(suspect -> json.set("look_first", of(suspect)));
    json.putArray("layers").addAll(diff.tallies().stream().map(tally -> of(tally, diff)).toList());
    json.putArray("sequences").addAll(diff.sequences().stream().map(DiffJson::of).toList());
    json.putArray("differences").addAll(diff.findings().stream().map(DiffJson::of).toList());
    return json.putPOJO("notes", notes);
  }

  private static ObjectNode of(Suspect suspect) {
    ObjectNode json = Json.object().put("layer", suspect.tally().layer());
    json.put("step", Text.name(suspect.step())).put("may_be_rounding", suspect.mayBeRounding());
    json.putArray("differences").addAll(suspect.examples().stream().map(DiffJson::of).toList());
    return json;
  }

  private static ObjectNode of(Tally tally, Diff diff) {
    ObjectNode json = Json.object().put("layer", tally.layer()).put("tokens", tally.tokens());
    json.put("other_experts", tally.otherExperts()).put("other_weights", tally.otherWeights());
    json.put("rate", tally.rate()).put("first_partings", tally.firstPartings());
    if (diff.hasLogits()) {
      json.put("near_ties", tally.nearTies()).put("largest_gap", tally.largestGap());
    }
    LogitGap gap = tally.logitGap();
    if (gap != null) {
      json.put("from_logits", tally.fromLogits()).put("from_bias", tally.fromBias());
      json.putObject("logits_apart")
          .put("largest", gap.largest())
          .put("rms", gap.rootMeanSquare())
          .put("drift", gap.drift())
          .put("not_finite", gap.notFinite());
    }
    putCause(json, "cause", tally.choiceCause());
    putCause(json, "weights_cause", tally.weightCause());
    return json;
  }

  private static void putCause(ObjectNode layer, String key, @Nullable Cause cause) {
    if (cause != null) {
      layer
          .putObject(key)
          .put("side", cause.side())
          .put("as_if", cause.change())
          .put("tokens", cause.tokens())
          .put("against", cause.against())
          .put("left", cause.left());
    }
  }

  private static ObjectNode of(SequenceTally sequence) {
    ObjectNode json =
        Json.object().put("sequence", sequence.number()).put("tokens", sequence.tokens());
    json.put("differing_tokens", sequence.differingTokens())
        .put("differing_pairs", sequence.differingPairs());
    json.put("rate", sequence.rate());
    sequence.firstLayer().ifPresent(layer -> json.put("first_layer", layer));
    return json;
  }

  private static ObjectNode of(Diff.Finding finding) {
    Diff.Where where = finding.where();
    ObjectNode json = Json.object().put("layer", where.layer()).put("token", where.token());
    json.put("b_token", where.tokenOfB())
        .put("sequence", where.sequence())
        .put("position", where.position());
    json.set("a", ChoicesJson.of(finding.a()));
    json.set("b", ChoicesJson.of(finding.b()));
    Verdict verdict = finding.verdict();
    if (verdict != null) {
      json.put("near_tie", verdict.isNearTie())
          .put("a_fits_logits", verdict.supportsA())
          .put("b_fits_logits", verdict.supportsB());
      if (verdict.ownMarginOfB() != null) {
        json.put("b_fits_own_logits", verdict.bFollowsItsOwn());
      }
    }
    return json;
  }
}
