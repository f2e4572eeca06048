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
    if (least == most) {
      return refused(name, value, Long.toString(least));
    }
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
    checkFinite("bias", bias);
  }

  public static void checkFinite(String name, float[] values) {
    for (int i = 0; i < values.length; i++) {
      if (!Float.isFinite(values[i])) {
        throw refused(name + "[" + i + "]", values[i], "finite");
      }
    }
  }

  public static void checkFinite(String name, float value) {
    if (!Float.isFinite(value)) {
      throw refused(name, value, "finite");
    }
  }

  public static IllegalArgumentException refused(String name, Object value, String allowed) {
    return new IllegalArgumentException(name + " is " + value + ", but must be " + allowed);
  }
}
