package io.moegating.cluster.plan;

import java.util.Optional;

/**
 * The size of one layer's attention. Every layer is taken to attend to the whole context.
 *
 * @param parameters those of its projections
 * @param cacheBytes what a token adds to the key-value cache, at 16 bits a value
 * @param flopsPerPair the arithmetic for one token to attend to another
 */
record Attention(long parameters, long cacheBytes, long flopsPerPair) {
  private static final int VALUE_BYTES = 2;

  static Attention of(ConfigKeys keys, long hidden) {
    long heads = keys.requiredSize("num_attention_heads", "n_heads");
    Optional<Long> latent = keys.size("kv_lora_rank");
    Attention attention =
        latent.isPresent()
            ? latent(keys, hidden, heads, latent.get())
            : grouped(keys, hidden, heads);
    if (attention.parameters <= 0) {
      throw new IllegalArgumentException("its attention's sizes are not those of a model");
    }
    return attention;
  }

  /** DeepSeek's: keys and values are cached as one short vector. */
  private static Attention latent(ConfigKeys keys, long hidden, long heads, long rank) {
    long plain = keys.requiredSize("qk_nope_head_dim");
    long rotary = keys.size("qk_rope_head_dim").orElse(0L);
    long value = keys.requiredSize("v_head_dim");
    long parameters =
        queries(keys, hidden, heads * (plain + rotary))
            + hidden * (rank + rotary)
            + rank * heads * (plain + value)
            + heads * value * hidden;
    return new Attention(
        parameters, VALUE_BYTES * (rank + rotary), 2 * heads * (plain + rotary + value));
  }

  private static Attention grouped(ConfigKeys keys, long hidden, long heads) {
    long headWidth = keys.size("head_dim").orElse(hidden / heads);
    long width = heads * headWidth;
    long cached = 2 * headWidth * keys.size("num_key_value_heads", "kv_n_heads").orElse(heads);
    long groups = keys.size("o_groups").orElse(1L);
    long output =
        keys.size("o_lora_rank")
            .map(rank -> rank * (width + groups * hidden))
            .orElse(width * hidden);
    return new Attention(
        queries(keys, hidden, width) + hidden * cached + output, VALUE_BYTES * cached, 4 * width);
  }

  private static long queries(ConfigKeys keys, long hidden, long width) {
    return keys.size("q_lora_rank").map(rank -> rank * (hidden + width)).orElse(hidden * width);
  }
}
