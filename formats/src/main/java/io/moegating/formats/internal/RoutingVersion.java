package io.moegating.formats.internal;

import io.moegating.formats.FileException;

/** The mark on the ids and weights that we write. Other programs' files have none. */
public final class RoutingVersion {
  public static final String KEY = "moe_routing_version";
  public static final String CURRENT = "1";

  /** How the comment of an .npz starts. */
  public static final String COMMENT_START = KEY + "=";

  private RoutingVersion() {}

  static void check(InputFile file, String version) throws FileException {
    if (!version.equals(CURRENT)) {
      throw file.problem(
          "its %s is '%.20s', and this moe reads only %s; use a newer moe"
              .formatted(KEY, version, CURRENT));
    }
  }
}
