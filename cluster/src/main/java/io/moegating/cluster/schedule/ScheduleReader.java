package io.moegating.cluster.schedule;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.moegating.cluster.schedule.Schedule.Chunk;
import io.moegating.cluster.schedule.Schedule.Send;
import io.moegating.formats.FileException;
import io.moegating.formats.internal.Json;
import io.moegating.formats.internal.JsonFields;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads a schedule's JSON a hop at a time, since a large one is too much for a tree. */
final class ScheduleReader {
  private static final long MAX_BYTES = 2_000_000_000L;
  private static final ObjectMapper MAPPER =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .build();

  private final Path file;
  private final JsonParser parser;
  private final List<Chunk> chunks = new ArrayList<>();
  private final List<Send> sends = new ArrayList<>();

  private ScheduleReader(Path file, JsonParser parser) {
    this.file = file;
    this.parser = parser;
  }

  static Schedule read(Path file) throws FileException {
    try (InputStream in = Files.newInputStream(file);
        JsonParser parser = MAPPER.createParser(in)) {
      if (Files.size(file) > MAX_BYTES) {
        throw new FileException(file, "it is over the limit of 2 GB for a schedule");
      }
      return new ScheduleReader(file, parser).schedule();
    } catch (JsonProcessingException e) {
      JsonLocation at = e.getLocation();
      String where =
          at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
      throw new FileException(file, "it is not valid JSON" + where);
    } catch (IOException e) {
      throw new FileException(file, e);
    }
  }

  /** The other facts are for people: a schedule is checked against a problem, not its own word. */
  private Schedule schedule() throws IOException {
    if (parser.nextToken() != JsonToken.START_OBJECT) {
      throw new FileException(file, "it is not a schedule, which is a JSON object");
    }
    ObjectNode facts = Json.object();
    boolean hasChunks = false;
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      JsonToken value = parser.nextToken();
      if (key.equals("chunks") && value == JsonToken.START_ARRAY) {
        new JsonFields(file, facts).checkVersion(ScheduleFile.VERSION);
        hasChunks = true;
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          readChunk();
        }
      } else if (key.equals("version") || key.equals("finish_us")) {
        facts.set(key, MAPPER.readTree(parser));
      } else {
        parser.skipChildren();
      }
    }
    if (parser.nextToken() != null) {
      throw problem("there is more after the schedule's end");
    }
    JsonFields fields = new JsonFields(file, facts);
    fields.checkVersion(ScheduleFile.VERSION);
    if (!hasChunks) {
      throw new FileException(file, "it has no list of chunks; a schedule is written with -o");
    }
    return new Schedule(chunks, sends, required(fields.number("finish_us"), "finish_us"));
  }

  private void readChunk() throws IOException {
    expect(JsonToken.START_OBJECT, "a chunk must be an object");
    ObjectNode chunk = Json.object();
    for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
      parser.nextToken();
      if (key.equals("hops")) {
        readHops();
      } else {
        chunk.set(key, MAPPER.readTree(parser));
      }
    }
    int source = device(chunk, "source");
    int target = device(chunk, "target");
    JsonFields fields = fieldsBesides(chunk, "source", "target", "hops");
    double bytes = required(fields.number("bytes"), "bytes");
    fields.finish();
    chunks.add(new Chunk(source, target, bytes));
  }

  private int device(ObjectNode chunk, String key) throws FileException {
    JsonNode value = required(Optional.ofNullable(chunk.get(key)), key);
    if (value.asText().equalsIgnoreCase(ScheduleFile.ALL)) {
      return Chunk.ALL;
    }
    if (!value.canConvertToExactIntegral() || !value.canConvertToInt() || value.intValue() < 0) {
      throw problem(key + " must be the number of a device, or \"all\"");
    }
    return value.intValue();
  }

  private void readHops() throws IOException {
    expect(JsonToken.START_ARRAY, "hops must be a list");
    int first = sends.size();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      expect(JsonToken.START_OBJECT, "a hop must be an object");
      ObjectNode hop = MAPPER.readTree(parser);
      JsonNode adds = hop.path("adds");
      if (hop.hasNonNull("adds") && !adds.isBoolean()) {
        throw problem("adds must be true or false, without quotes");
      }
      JsonFields fields = fieldsBesides(hop, "adds");
      sends.add(
          new Send(
              chunks.size(),
              required(fields.whole("from", Integer.MAX_VALUE), "from").intValue(),
              required(fields.whole("to", Integer.MAX_VALUE), "to").intValue(),
              required(fields.number("start_us"), "start_us"),
              fields
                  .whole("feed", Scheduler.MAX_DELIVERIES)
                  .map(feed -> first + feed.intValue())
                  .orElse(Send.HELD),
              adds.booleanValue()));
      fields.finish();
    }
  }

  /** Some keys are read elsewhere, and are still named in the message about an unknown one. */
  private JsonFields fieldsBesides(ObjectNode object, String... keys) throws FileException {
    JsonFields fields = new JsonFields(file, object.remove(List.of(keys)));
    for (String key : keys) {
      fields.text(key);
    }
    return fields;
  }

  private void expect(JsonToken token, String otherwise) throws FileException {
    if (parser.currentToken() != token) {
      throw problem(otherwise);
    }
  }

  private <T> T required(Optional<T> value, String key) throws FileException {
    return value.orElseThrow(() -> problem(key + " is missing"));
  }

  private FileException problem(String what) {
    return new FileException(file, "line " + parser.currentLocation().getLineNr() + ": " + what);
  }
}
