package io.moegating.bench;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** ONNX Runtime on one thread, with every tensor made in advance over aligned native memory. */
final class OnnxRuntimeGate implements Contender {
  private final OrtEnvironment environment = OrtEnvironment.getEnvironment();
  private final Inputs inputs;
  private final OrtSession session;
  private final List<Map<String, OnnxTensor>> feeds = new ArrayList<>();
  private final Map<String, OnnxTensor> outputs;
  private final LongBuffer ids;
  private final FloatBuffer weights;

  OnnxRuntimeGate(Inputs inputs) throws OrtException, IOException {
    this.inputs = inputs;
    session = openSession("graphs/" + inputs.router.name() + "-" + inputs.tokens + ".onnx");

    Map<String, OnnxTensor> constant = new HashMap<>();
    if (inputs.bias != null) {
      constant.put("bias", OnnxTensor.createTensor(environment, inputs.bias));
    }
    ByteBuffer pool = inputs.offHeap();
    long[] shape = {inputs.tokens, inputs.spec.experts()};
    for (int batch = 0; batch < inputs.batches; batch++) {
      int size = inputs.batchLogits();
      Map<String, OnnxTensor> feed = new HashMap<>(constant);
      FloatBuffer rows = pool.asFloatBuffer().slice(batch * size, size);
      feed.put("logits", OnnxTensor.createTensor(environment, rows, shape));
      feeds.add(feed);
    }

    int picks = inputs.tokens * inputs.spec.k();
    long[] resultShape = {inputs.tokens, inputs.spec.k()};
    ids = Inputs.aligned(picks * Long.BYTES).asLongBuffer();
    weights = Inputs.aligned(picks * Float.BYTES).asFloatBuffer();
    List<String> names = List.copyOf(session.getOutputNames());
    outputs =
        Map.of(
            names.get(0), OnnxTensor.createTensor(environment, ids, resultShape),
            names.get(1), OnnxTensor.createTensor(environment, weights, resultShape));
  }

  private OrtSession openSession(String graph) throws OrtException, IOException {
    try (InputStream in = OnnxRuntimeGate.class.getResourceAsStream(graph);
        OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
      if (in == null) {
        throw new IOException("there is no " + graph + "; bench/export_graphs.py writes them");
      }
      options.setIntraOpNumThreads(1);
      options.setInterOpNumThreads(1);
      options.setOptimizationLevel(OrtSession.SessionOptions.OptLevel.ALL_OPT);
      return environment.createSession(in.readAllBytes(), options);
    }
  }

  @Override
  public void run(int batch) throws OrtException {
    session.run(feeds.get(batch), outputs).close();
  }

  @Override
  public void check(int batch) {
    IntBuffer narrowed = IntBuffer.allocate(ids.capacity());
    for (int i = 0; i < ids.capacity(); i++) {
      narrowed.put(i, (int) ids.get(i));
    }
    new Answers(inputs, narrowed, weights).checkRival(batch);
  }

  @Override
  public String path() {
    return "ONNX Runtime " + environment.getVersion();
  }
}
