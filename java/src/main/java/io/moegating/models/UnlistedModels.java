package io.moegating.models;

import static io.moegating.models.Family.Trait.GROUPS_BY_MAX;
import static io.moegating.models.Family.Trait.GROUPS_BY_METHOD;
import static io.moegating.models.Family.Trait.GROUPS_BY_TOP2SUM;
import static io.moegating.models.Family.Trait.RENORMALIZES;
import static io.moegating.models.Family.Trait.RENORMALIZES_BY_KEY;
import static io.moegating.models.Family.Trait.SCALE_BY_KEY;

import io.moegating.ScoreFunction;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The families of configs that no {@code model_type} in the table speaks for. */
final class UnlistedModels {
  /** DeepSeek's inference code gives a gate a bias exactly at this width. */
  private static final int WIDTH_WITH_BIAS = 7168;

  private static final Pattern STRANGE_KEY =
      Pattern.compile(
          "capacity|sparsemixer|zero_expert|(rout|gate|moe|expert).*(softcap|temperature|scal|norm)");

  private UnlistedModels() {}

  static boolean isDeepSeekFormat(Config config) {
    return config.value("n_activated_experts").isPresent();
  }

  static Family ofDeepSeekFormat(Config config) {
    ScoreFunction score = Keys.score(config).orElse(ScoreFunction.SOFTMAX);
    Optional<Integer> width = config.whole("dim");
    if (score == ScoreFunction.SQRTSOFTPLUS || width.isEmpty()) {
      throw new IllegalArgumentException(
          "DeepSeek's inference format is known only with dim, and softmax or sigmoid, as V2 and V3"
              + " have it; use the model's Hugging Face config.json");
    }
    Family family = Family.scoring(score, SCALE_BY_KEY).defaultDense(1);
    if (score == ScoreFunction.SIGMOID) {
      family = family.with(RENORMALIZES);
    }
    return width.get() == WIDTH_WITH_BIAS
        ? family.with(GROUPS_BY_TOP2SUM).withBias("gate.bias")
        : family.with(GROUPS_BY_MAX);
  }

  /** Only where the keys state every rule. */
  static Family fromKeysAlone(String type, Config config) {
    List<String> doubts = doubts(config);
    if (!doubts.isEmpty()) {
      throw new IllegalArgumentException(
          "the model type '%s' is unknown, and its keys do not say %s"
              .formatted(type, String.join(", nor ", doubts)));
    }
    Family family =
        Family.scoring(Keys.score(config).orElseThrow(), RENORMALIZES_BY_KEY, SCALE_BY_KEY);
    String method = config.text(Keys.METHOD).orElse("");
    if (method.equals(Keys.BIASED_METHOD)) {
      return family
          .with(GROUPS_BY_TOP2SUM)
          .withBias(ModelTable.CORRECTION_BIAS)
          .withEpsilon(ModelTable.DEEPSEEK_EPSILON);
    }
    if (config.flag(Keys.BIAS).orElse(false)) {
      return family.withBias("expert_bias");
    }
    return family.with(GROUPS_BY_MAX, GROUPS_BY_METHOD);
  }

  private static List<String> doubts(Config config) {
    List<String> doubts = new ArrayList<>();
    if (Keys.score(config).isEmpty()) {
      doubts.add("how it scores (scoring_func)");
    }
    if (config.flag(Keys.RENORMALIZE).isEmpty()) {
      doubts.add("whether it renormalises (norm_topk_prob)");
    }
    Optional<String> method = config.text(Keys.METHOD);
    if (method.isEmpty()) {
      if (config.flag(Keys.BIAS).isEmpty()) {
        doubts.add("whether it has a bias (topk_method)");
      }
      if (config.whole(Keys.GROUPS).orElse(1) > 1) {
        doubts.add("how it rates groups (topk_method)");
      }
    } else if (!method.get().equals(Keys.BIASED_METHOD)
        && !Keys.GREEDY_METHODS.contains(method.get())) {
      doubts.add("what the topk_method '" + method.get() + "' does");
    }
    config
        .keysInUse()
        .filter(key -> STRANGE_KEY.matcher(key).find())
        .filter(
            key -> !List.of(Keys.SCALE).contains(key) && !List.of(Keys.RENORMALIZE).contains(key))
        .findFirst()
        .ifPresent(key -> doubts.add("what " + key + " does"));
    return doubts;
  }
}
