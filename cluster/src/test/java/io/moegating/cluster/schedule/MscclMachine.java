package io.moegating.cluster.schedule;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/**
 * Loads MSCCL XML with the checks of that runtime's loader, and runs it on numbers. Blocks take
 * turns at random, and a send waits for its receive, which is the least that a runtime can buffer.
 */
final class MscclMachine {
  private record Connection(int from, int to, int channel) {}

  private final class Block {
    final Gpu gpu;
    final int sendsTo;
    final int receivesFrom;
    final int channel;
    final List<Element> steps;
    int done;

    Block(Gpu gpu, Element element) {
      this.gpu = gpu;
      sendsTo = number(element, "send");
      receivesFrom = number(element, "recv");
      channel = number(element, "chan");
      steps = children(element, "step");
      assertEquals(gpu.blocks.size(), number(element, "id"));
      assertTrue(steps.size() <= 256 && channel < number(algo, "nchannels"));
      assertTrue(sendsTo != gpu.id && receivesFrom != gpu.id);
      IntStream.range(0, steps.size()).forEach(s -> assertEquals(s, number(steps.get(s), "s")));
      if (sendsTo >= 0) {
        assertNull(senders.put(new Connection(gpu.id, sendsTo, channel), this));
      }
    }

    boolean isReady() {
      if (done == steps.size()) {
        return false;
      }
      int id = number(steps.get(done), "depid");
      int step = number(steps.get(done), "deps");
      assertTrue(id <= Byte.MAX_VALUE);
      // Only a step with hasdep raises the flag that another waits on.
      return id < 0
          || (gpu.blocks.get(id).done > step
              && number(gpu.blocks.get(id).steps.get(step), "hasdep") == 1);
    }

    boolean tryStep() {
      if (!isReady()) {
        return false;
      }
      Element step = steps.get(done);
      int count = number(step, "cnt");
      assertTrue(count >= 1 && count <= 71);
      switch (step.getAttribute("type")) {
        case "s" -> {
          return false;
        }
        case "cpy" -> IntStream.range(0, count).forEach(i -> gpu.write(step, i, gpu.read(step, i)));
        case "r", "rrc" -> {
          Block sender = senders.get(new Connection(receivesFrom, gpu.id, channel));
          if (!sender.isReady()) {
            return false;
          }
          Element send = sender.steps.get(sender.done++);
          assertEquals("s" + count, send.getAttribute("type") + number(send, "cnt"));
          boolean adds = step.getAttribute("type").equals("rrc");
          for (int i = 0; i < count; i++) {
            gpu.write(step, i, sender.gpu.read(send, i) + (adds ? gpu.read(step, i) : 0));
          }
        }
        default -> throw new AssertionError("step type " + step.getAttribute("type"));
      }
      done++;
      return true;
    }
  }

  private final class Gpu {
    final int id;
    final Map<String, Long[]> buffers = new HashMap<>();
    final List<Block> blocks = new ArrayList<>();

    Gpu(Element element) {
      id = number(element, "id");
      for (String name : List.of("i", "o", "s")) {
        buffers.put(name, new Long[number(element, name + "_chunks")]);
      }
      int ranks = number(algo, "ngpus");
      int loop = number(algo, "nchunksperloop");
      assertEquals(loop, buffers.get("i").length * (collective().equals("allgather") ? ranks : 1));
      assertEquals(
          loop, buffers.get("o").length * (collective().equals("reduce_scatter") ? ranks : 1));
      for (int offset = 0; offset < buffers.get("i").length; offset++) {
        buffers.get("i")[offset] = input(id, offset);
      }
      children(element, "tb").forEach(block -> blocks.add(new Block(this, block)));
      assertTrue(blocks.size() <= 216);
      assertTrue(1 + ranks + element.getElementsByTagName("*").getLength() < 4096);
      for (int channel : blocks.stream().mapToInt(block -> block.channel).distinct().toArray()) {
        List<Block> on = blocks.stream().filter(block -> block.channel == channel).toList();
        assertTrue(on.stream().filter(block -> block.sendsTo >= 0).count() <= 32);
        assertTrue(on.stream().filter(block -> block.receivesFrom >= 0).count() <= 32);
      }
    }

    long read(Element step, int i) {
      Long value = buffers.get(step.getAttribute("srcbuf"))[number(step, "srcoff") + i];
      assertNotNull(value, "a read of memory that nothing has written");
      return value;
    }

    void write(Element step, int i, long value) {
      assertTrue(!step.getAttribute("dstbuf").equals("i"), "a write to the caller's input");
      buffers.get(step.getAttribute("dstbuf"))[number(step, "dstoff") + i] = value;
    }
  }

  private final Element algo;
  private final List<Gpu> gpus = new ArrayList<>();
  private final Map<Connection, Block> senders = new HashMap<>();

  MscclMachine(String xml) throws Exception {
    assertTrue(xml.startsWith("<algo ") && !xml.contains("\t"));
    algo =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(new ByteArrayInputStream(xml.getBytes(StandardCharsets.UTF_8)))
            .getDocumentElement();
    assertTrue(number(algo, "nchannels") <= 32);
    assertEquals(0, number(algo, "inplace"));
    children(algo, "gpu").forEach(gpu -> gpus.add(new Gpu(gpu)));
    assertEquals(number(algo, "ngpus"), gpus.size());
  }

  int channels() {
    return number(algo, "nchannels");
  }

  /** Runs to the end, and compares every output with the collective's definition. */
  void runAndCheck(long seed) {
    Random random = new Random(seed);
    List<Block> blocks = new ArrayList<>();
    gpus.forEach(gpu -> blocks.addAll(gpu.blocks));
    while (!blocks.isEmpty()) {
      Collections.shuffle(blocks, random);
      boolean moved = false;
      for (Block block : blocks) {
        moved |= block.tryStep();
      }
      assertTrue(moved, "deadlock");
      blocks.removeIf(block -> block.done == block.steps.size());
    }
    for (Gpu gpu : gpus) {
      Long[] output = gpu.buffers.get("o");
      for (int offset = 0; offset < output.length; offset++) {
        assertEquals(
            expected(gpu.id, offset), output[offset], "output " + offset + " of " + gpu.id);
      }
    }
  }

  private long expected(int rank, int offset) {
    int share = number(algo, "nchunksperloop") / gpus.size();
    return switch (collective()) {
      case "allgather" -> input(offset / share, offset % share);
      case "alltoall" -> input(offset / share, rank * share + offset % share);
      case "reduce_scatter" -> sum(rank * share + offset);
      case "allreduce" -> sum(offset);
      case "broadcast" -> input(0, offset);
      default -> throw new AssertionError(collective());
    };
  }

  private long sum(int offset) {
    return gpus.stream().mapToLong(gpu -> input(gpu.id, offset)).sum();
  }

  private static long input(int rank, int offset) {
    return new Random(rank * 65_537L + offset).nextLong();
  }

  private String collective() {
    return algo.getAttribute("coll");
  }

  private static int number(Element element, String attribute) {
    return Integer.parseInt(element.getAttribute(attribute));
  }

  private static List<Element> children(Element parent, String name) {
    NodeList nodes = parent.getElementsByTagName(name);
    return IntStream.range(0, nodes.getLength()).mapToObj(i -> (Element) nodes.item(i)).toList();
  }
}
