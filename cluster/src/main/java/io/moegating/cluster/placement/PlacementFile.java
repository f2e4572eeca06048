package io.moegating.cluster.placement;

import static io.moegating.cluster.placement.Limits.refusal;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.cluster.placement.internal.LargeJson;
import io.moegating.formats.FileException;
import java.nio.file.Path;

/** Placements as JSON: the files of two servers, and our own plan. */
public final class PlacementFile {
  private static final int MAX_TOKENS = 8_000_000;

  private PlacementFile() {}

  /**
   * Reads a plan or vLLM-Ascend's file.
   *
   * @param file the file, which is known by its content
   * @return the placement
   * @throws FileException with the reason, if it is no placement or leaves an expert unserved
   */
  public static Placement read(Path file) throws FileException {
    return read(file, 0);
  }

  /**
   * Reads a plan or either server's file. SGLang's keeps its rows for dense layers until {@link
   * Placement#forLayersOf} drops them.
   *
   * @param file the file, which is known by its content
   * @param devices their number, which only SGLang's file lacks and the others ignore; or 0
   * @return the placement
   * @throws FileException with the reason, if it is no placement or leaves an expert unserved
   */
  public static Placement read(Path file, int devices) throws FileException {
    return LargeJson.read(file, MAX_TOKENS, parser -> parse(parser.readValueAsTree(), devices));
  }

  private static Placement parse(JsonNode root, int devices) {
    if (root.path("format").asText().equals(PlanFormat.NAME)) {
      return PlanFormat.parse(root);
    }
    for (Server server : Server.values()) {
      if (root.has(server.key)) {
        return server.parse(root, devices);
      }
    }
    throw refusal(
        root.has("logical_count")
            ? "it is a load, not a placement"
            : "it is not a placement: it has no layer_list, physical_to_logical_map or format %s",
        PlanFormat.NAME);
  }

  /**
   * {@return the JSON that a server loads as it is}
   *
   * @param placement for SGLang, planned on a load that tells which layers are dense
   * @param server the server
   */
  public static String text(Placement placement, Server server) {
    return server.text(placement);
  }

  /**
   * {@return the JSON of a plan, with its device ids, nodes, failures and copies}
   *
   * @param plan the plan
   */
  public static String text(PlacementPlan plan) {
    return PlanFormat.text(plan);
  }
}
