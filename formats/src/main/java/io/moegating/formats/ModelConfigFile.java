package io.moegating.formats;

import com.fasterxml.jackson.databind.JsonNode;
import io.moegating.formats.internal.Json;
import io.moegating.models.ModelRouter;
import java.nio.file.Files;
import java.nio.file.Path;

/** A model's config.json. docs/models.md lists the models. */
public final class ModelConfigFile {
  private ModelConfigFile() {}

  /**
   * Reads how a model routes.
   *
   * @param path the JSON, or a checkpoint folder that holds config.json
   * @return the model's routing
   * @throws FileException with the reason, if it cannot be read, no gate can route as the model
   *     does, or the keys leave a doubt
   */
  public static ModelRouter read(Path path) throws FileException {
    Path file = Files.isDirectory(path) ? path.resolve("config.json") : path;
    JsonNode config = Json.read(file);
    if (!config.isObject()) {
      throw new FileException(file, "it is not a model's config, which is a JSON object");
    }
    try {
      return ModelRouter.of(Json.toMap(config));
    } catch (IllegalArgumentException refusal) {
      throw new FileException(file, String.valueOf(refusal.getMessage()));
    }
  }
}
