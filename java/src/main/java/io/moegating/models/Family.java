package io.moegating.models;

import io.moegating.ScoreFunction;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a model's code decides, as against its config: one row of {@link ModelTable}. {@code
 * defaults} are the values that its config class gives to absent keys.
 */
record Family(
    ScoreFunction score,
    Set<Trait> traits,
    float epsilon,
    @Nullable String biasTensor,
    Map<String, Object> defaults) {

  /** A family reads a key only if it has the trait for it. */
  enum Trait {
    RENORMALIZES,
    RENORMALIZES_BY_KEY,
    /** Top-k comes first, and a softmax then runs over the winners alone. */
    SOFTMAX_OF_WINNERS,
    /** The divisor is a p-norm, or there is none. */
    P_NORM,
    /** The divisor is max(sum, moe_norm_min). */
    CLAMPED_SUM,
    SCORE_BY_KEY,
    SCALE_BY_KEY,
    GROUPS_BY_TOP2SUM,
    GROUPS_BY_MAX,
    /** Only topk_method turns its groups on. */
    GROUPS_BY_METHOD,
    /** Experts that compute nothing have logits too. */
    ZERO_EXPERTS
  }

  static Family scoring(ScoreFunction score, Trait... traits) {
    return new Family(score, Set.of(), 0, null, Map.of()).with(traits);
  }

  Family with(Trait... more) {
    Set<Trait> all = EnumSet.noneOf(Trait.class);
    all.addAll(traits);
    all.addAll(List.of(more));
    return new Family(score, all, epsilon, biasTensor, defaults);
  }

  Family withEpsilon(float epsilon) {
    return new Family(score, traits, epsilon, biasTensor, defaults);
  }

  Family withBias(String tensor) {
    return new Family(score, traits, epsilon, tensor, defaults);
  }

  Family byDefault(String key, Object value) {
    Map<String, Object> all = new HashMap<>(defaults);
    all.put(key, value);
    return new Family(score, traits, epsilon, biasTensor, all);
  }

  Family defaultScale(double scale) {
    return byDefault("routed_scaling_factor", scale);
  }

  Family defaultDense(int layers) {
    return byDefault("first_k_dense_replace", layers);
  }

  Family defaultGroups(int groups, int kept) {
    return byDefault("n_group", groups).byDefault("topk_group", kept);
  }

  boolean has(Trait trait) {
    return traits.contains(trait);
  }
}
