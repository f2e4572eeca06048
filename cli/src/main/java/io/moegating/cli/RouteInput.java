package io.moegating.cli;

import io.moegating.GateSpec;
import io.moegating.LogitType;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.InputFile;
import io.moegating.formats.internal.Safetensors;
import io.moegating.formats.internal.Tensor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The logits of a file, still on disk, and its bias. */
final class RouteInput {
  final Tensor logits;
  final LogitType type;
  final long tokens;
  final int experts;
  final float @Nullable [] bias;

  RouteInput(InputFile file) throws FileException {
    Safetensors tensors = new Safetensors(file);
    logits = tensors.tensor("logits");
    type =
        logits
            .type()
            .logitType()
            .orElseThrow(() -> logits.problem("is " + logits.type() + ", not F32, F16 or BF16"));
    List<Long> shape = logits.shape();
    if (shape.size() != 2 || shape.get(1) < 1 || shape.get(1) > GateSpec.MAX_EXPERTS) {
      throw logits.problem(
          "has shape " + shape + ", but must be [tokens, experts] with 1 to 65,536 experts");
    }
    tokens = shape.get(0);
    experts = shape.get(1).intValue();
    bias = tensors.has("bias") ? readBias(tensors.tensor("bias"), experts) : null;
  }

  private static float[] readBias(Tensor tensor, int experts) throws FileException {
    if (tensor.count() != experts) {
      throw tensor.problem("has shape " + tensor.shape() + ", but must be [" + experts + "]");
    }
    float[] bias = tensor.floats();
    for (int expert = 0; expert < experts; expert++) {
      if (!Float.isFinite(bias[expert])) {
        throw tensor.problem(
            "is " + bias[expert] + " for expert " + expert + ", but must be finite");
      }
    }
    return bias;
  }
}
