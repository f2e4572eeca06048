package io.moegating.bench;

import io.moegating.internal.ascend.Acl;
import io.moegating.internal.device.Device;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.function.LongConsumer;
import org.bytedeco.javacpp.BytePointer;

/** A stream of an NPU and the memory that it works on, for one platform thread. */
final class NpuStream implements AutoCloseable {
  private static final int LAUNCHES = 200;
  private static final int ROUNDS = 9;

  final long handle;

  private final Device device;
  private final Deque<Runnable> releases = new ArrayDeque<>();

  NpuStream(Device device) {
    this.device = device;
    hold(device.enter(), device::leave);
    handle = hold(device.createStream(), device::destroyStream);
  }

  private long hold(long resource, LongConsumer release) {
    releases.push(() -> release.accept(resource));
    return resource;
  }

  long allocate(long bytes) {
    return hold(device.allocate(bytes), device::free);
  }

  long upload(float[] values) {
    int bytes = values.length * Float.BYTES;
    Pinned pinned = new Pinned(hold(device.allocatePinned(bytes), device::freePinned));
    pinned.view(bytes).asFloatBuffer().put(values);
    long address = allocate(bytes);
    device.copyToDevice(address, pinned.address(), bytes, handle);
    return address;
  }

  /** Waits for the stream. The result lasts until it is closed. */
  ByteBuffer download(long address, int bytes) {
    Pinned pinned = new Pinned(hold(device.allocatePinned(bytes), device::freePinned));
    device.copyToHost(pinned.address(), address, bytes, handle);
    device.synchronize(handle);
    return pinned.view(bytes);
  }

  /** The median over several rounds of launches back to back, between two of the NPU's events. */
  double microsecondsEach(Runnable launch) {
    long start = hold(Acl.createEvent(), Acl::destroyEvent);
    long end = hold(Acl.createEvent(), Acl::destroyEvent);
    // This finds out whether there is a clock before the many launches.
    timeRound(start, end, launch, 1);
    double[] rounds = new double[ROUNDS];
    Arrays.setAll(rounds, unused -> timeRound(start, end, launch, LAUNCHES));
    Arrays.sort(rounds);
    return rounds[ROUNDS / 2];
  }

  private double timeRound(long start, long end, Runnable launch, int launches) {
    Acl.recordEvent(start, handle);
    for (int i = 0; i < launches; i++) {
      launch.run();
    }
    Acl.recordEvent(end, handle);
    device.synchronize(handle);
    return 1000.0 * Acl.millisecondsBetween(start, end) / launches;
  }

  @Override
  public void close() {
    device.synchronize(handle);
    releases.forEach(Runnable::run);
  }

  /** JavaCPP lets only a subclass set an address. */
  private static final class Pinned extends BytePointer {
    Pinned(long address) {
      this.address = address;
    }

    ByteBuffer view(int bytes) {
      return capacity(bytes).asByteBuffer().order(ByteOrder.LITTLE_ENDIAN);
    }
  }
}
