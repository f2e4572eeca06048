package io.moegating.cluster.plan;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Locale;

/**
 * How a model's weights are stored. The scales of quantised weights are not counted.
 *
 * @param expertBits of a routed expert's weight
 * @param otherBits of any other weight of a layer
 * @param sendsFp8 whether tokens are dispatched as 8-bit floats
 */
record Precision(int expertBits, int otherBits, boolean sendsFp8) {
  private static final int UNQUANTISED = 16;

  static Precision of(ConfigKeys keys) {
    JsonNode quantisation = keys.get("quantization_config");
    String method = quantisation.path("quant_method").asText().toLowerCase(Locale.ROOT);
    if (method.equals("fp8") || keys.get("dtype").asText().equals("fp8")) {
      return new Precision(keys.get("expert_dtype").asText().equals("fp4") ? 4 : 8, 8, true);
    }
    if (method.endsWith("fp4")) {
      return new Precision(4, UNQUANTISED, false);
    }
    int ofAll = bits(quantisation.path("bits"), bits(keys.get("quantization").path("bits"), 16));
    // Checkpoints of compressed-tensors commonly leave all but the experts as they were.
    JsonNode ofExperts = quantisation.findPath("weights").path("num_bits");
    return new Precision(bits(ofExperts, ofAll), ofAll, false);
  }

  private static int bits(JsonNode value, int otherwise) {
    return value.isInt() && value.intValue() >= 1 && value.intValue() <= Float.SIZE
        ? value.intValue()
        : otherwise;
  }
}
