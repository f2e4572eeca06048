package io.moegating.internal;

/** Refusals that name the argument, its value and what is allowed. */
public final class Arguments {
  private Arguments() {}

  public static void checkRange(String name, long value, long least, long most) {
    if (value < least || value > most) {
      throw outOfRange(name, value, least, most);
    }
  }

  private static IllegalArgumentException outOfRange(
      String name, long value, long least, long most) {
    return refused(
        name, value, most == Long.MAX_VALUE ? "at least " + least : least + " to " + most);
  }

  public static void checkAddress(String name, long address, int alignment) {
    if (address == 0 || address % alignment != 0) {
      throw refused(
          name, "0x" + Long.toHexString(address), "a multiple of " + alignment + " other than 0");
    }
  }

  public static void checkFinite(float[] bias) {
    for (int expert = 0; expert < bias.length; expert++) {
      if (!Float.isFinite(bias[expert])) {
        throw refused("bias[" + expert + "]", bias[expert], "finite");
      }
    }
  }

  public static IllegalArgumentException refused(String name, Object value, String allowed) {
    return new IllegalArgumentException(name + " is " + value + ", but must be " + allowed);
  }
}
