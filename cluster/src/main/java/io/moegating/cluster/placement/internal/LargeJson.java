package io.moegating.cluster.placement.internal;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.InputFile;
import io.moegating.formats.internal.Json;
import java.io.IOException;
import java.nio.file.Path;

/** JSON past the size of a configuration: a thousand recorded steps, or a large cluster's plan. */
public final class LargeJson {
  private static final int MAX_NESTING = 16;

  /** Reads one value, from its first token to its last. */
  public interface Reader<T> {
    T read(JsonParser parser) throws IOException;
  }

  private LargeJson() {}

  /** An {@link IllegalArgumentException} from the reader is a fault of the file. */
  public static <T> T read(Path path, long mostTokens, Reader<T> reader) throws FileException {
    ObjectMapper mapper = Json.mapper(MAX_NESTING, mostTokens);
    try (InputFile file = InputFile.open(path);
        JsonParser parser = mapper.createParser(file.stream(0, file.size(), bytes -> {}))) {
      if (parser.nextToken() == null) {
        throw file.problem("it is empty");
      }
      T value = reader.read(parser);
      if (parser.nextToken() != null) {
        throw file.problem("it goes on after its JSON" + where(parser.currentTokenLocation()));
      }
      return value;
    } catch (StreamConstraintsException e) {
      throw new FileException(
          path, "it is nested too deeply, or over the limit of " + mostTokens + " JSON tokens");
    } catch (JsonProcessingException e) {
      String why = e.getOriginalMessage().replaceFirst("(?s),? \\((start marker|for ).*", "");
      throw new FileException(path, "it is not valid JSON" + where(e.getLocation()) + ": " + why);
    } catch (IllegalArgumentException e) {
      throw new FileException(path, String.valueOf(e.getMessage()));
    } catch (IOException e) {
      throw new FileException(path, e);
    }
  }

  static String where(JsonLocation at) {
    return at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
  }
}
