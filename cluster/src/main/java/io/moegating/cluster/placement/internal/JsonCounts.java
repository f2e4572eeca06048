package io.moegating.cluster.placement.internal;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.DoubleStream;

/** Reads [step,] layer, expert counts from JSON: under a key, or as the whole file. */
final class JsonCounts {
  static final long MAX_TOKENS = 1L << 30;
  private static final int MAX_AXES = 3;

  private final JsonParser parser;
  private final Steps steps;
  private final List<double[]> layers = new ArrayList<>();
  private int axes;
  private int valuesInStep;

  private JsonCounts(JsonParser parser, Steps steps) {
    this.parser = parser;
    this.steps = steps;
  }

  /** Returns whether the counts were under the key. */
  static boolean read(JsonParser parser, String key, Steps steps) throws IOException {
    if (!parser.hasToken(JsonToken.START_OBJECT)) {
      new JsonCounts(parser, steps).readList(1);
      return false;
    }
    boolean isFound = false;
    boolean isPlacement = false;
    for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
      parser.nextToken();
      isPlacement |= List.of("layer_list", "physical_to_logical_map", "copies").contains(name);
      if (name.equals(key)) {
        new JsonCounts(parser, steps).readList(1);
        isFound = true;
      } else {
        parser.skipChildren();
      }
    }
    if (!isFound) {
      throw new IllegalArgumentException(
          isPlacement ? "it is a placement, not a load" : "it has no key '" + key + "'");
    }
    return true;
  }

  /** The depth of the first number tells how many axes there are. */
  private void readList(int depth) throws IOException {
    if (!parser.hasToken(JsonToken.START_ARRAY) || depth > (axes == 0 ? MAX_AXES : axes)) {
      throw unexpected("lists of [step,] layer, expert counts");
    }
    parser.nextToken();
    if (axes == 0 && !parser.hasToken(JsonToken.START_ARRAY)) {
      axes = depth;
    }
    if (depth == axes) {
      readCounts();
    }
    for (; !parser.hasToken(JsonToken.END_ARRAY); parser.nextToken()) {
      readList(depth + 1);
    }
    if (depth == Math.max(1, axes - 1)) {
      steps.add(layers.toArray(double[][]::new));
      layers.clear();
      valuesInStep = 0;
    }
  }

  private void readCounts() throws IOException {
    DoubleStream.Builder counts = DoubleStream.builder();
    LoadReader.checkSize(++valuesInStep);
    for (; !parser.hasToken(JsonToken.END_ARRAY); parser.nextToken()) {
      if (!parser.currentToken().isNumeric()) {
        throw unexpected("a count");
      }
      LoadReader.checkSize(++valuesInStep);
      counts.add(parser.getDoubleValue());
    }
    layers.add(counts.build().toArray());
  }

  private IllegalArgumentException unexpected(String what) {
    return new IllegalArgumentException(
        "expected " + what + LargeJson.where(parser.currentTokenLocation()));
  }
}
