package io.moegating.spark;

import io.moegating.GateSpec;
import io.moegating.GroupScore;
import io.moegating.ScoreFunction;
import io.moegating.formats.internal.OutputFile;
import io.moegating.formats.internal.SafetensorsWriter;
import io.moegating.formats.internal.ValueType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The checkpoint of a small DeepSeek-V3: its config, and the bias of each routed layer. */
final class ModelFolder {
  private static final String CONFIG =
      """
      {"model_type": "deepseek_v3", "num_hidden_layers": 6, "first_k_dense_replace": 3,
       "n_routed_experts": 64, "num_experts_per_tok": 8, "n_group": 8, "topk_group": 4,
       "norm_topk_prob": true, "routed_scaling_factor": 2.5}
      """;

  private static final GateSpec SPEC =
      GateSpec.builder(64, 8)
          .score(ScoreFunction.SIGMOID)
          .groups(8, 4, GroupScore.TOP2SUM)
          .epsilon(1e-20f)
          .scale(2.5f)
          .build();

  private ModelFolder() {}

  /** Writes the folder, and returns a trace of that model. */
  static Trace write(Path folder, int tokens) throws IOException {
    Trace trace = new Trace(SPEC, List.of(3, 4, 5), true, tokens);
    Files.writeString(Files.createDirectories(folder).resolve("config.json"), CONFIG);
    List<Long> shape = List.of((long) SPEC.experts());
    List<SafetensorsWriter.Entry> entries =
        trace.layers().stream()
            .map(layer -> new SafetensorsWriter.Entry(biasName(layer), ValueType.F32, shape))
            .toList();
    try (OutputFile file = OutputFile.create(folder.resolve("model.safetensors"))) {
      SafetensorsWriter writer = new SafetensorsWriter(file, Map.of(), entries);
      for (int layer : trace.layers()) {
        ByteBuffer bytes = ByteBuffer.allocate(SPEC.experts() * Float.BYTES);
        bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer().put(trace.biases().get(layer));
        writer.write(biasName(layer), 0, bytes);
      }
      file.commit();
    }
    return trace;
  }

  private static String biasName(int layer) {
    return "model.layers." + layer + ".mlp.gate.e_score_correction_bias";
  }
}
