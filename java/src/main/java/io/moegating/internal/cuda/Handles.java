package io.moegating.internal.cuda;

import org.bytedeco.cuda.cudart.CUstream_st;
import org.bytedeco.javacpp.Pointer;

/**
 * The presets take addresses as objects. These are pointed at another for each call, so that no
 * call allocates; JavaCPP lets only a subclass do that. An instance serves one thread at a time.
 */
public final class Handles {
  private final Stream stream = new Stream();
  private final Host host = new Host();

  public CUstream_st stream(long handle) {
    return stream.at(handle);
  }

  public Pointer host(long address) {
    return host.at(address);
  }

  private static final class Stream extends CUstream_st {
    Stream at(long handle) {
      address = handle;
      return this;
    }
  }

  private static final class Host extends Pointer {
    Host at(long place) {
      address = place;
      return this;
    }
  }
}
