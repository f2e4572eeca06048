package io.moegating.cluster.check.internal;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Decides which ibstat and which GPU matrix are one node's, and what the node is called. */
final class NodeGrouping {
  private static final Pattern TOOL_NAMES =
      Pattern.compile("(?i)[-_. ]?(ibstat|(nvidia[-_]?(smi)?[-_]?)?topo(logy)?([-_]m\\b)?)");

  private record Part(Path file, Node node) {
    Path folder() {
      return Objects.requireNonNull(file.toAbsolutePath().normalize().getParent());
    }
  }

  private NodeGrouping() {}

  static List<Node> group(List<ToolFile> files, Predicate<Path> wasInFolder) {
    List<Node> named = new ArrayList<>();
    List<Part> unnamed = new ArrayList<>();
    for (ToolFile file : files) {
      for (Node node : file.nodes()) {
        if (node.name().isEmpty()) {
          unnamed.add(new Part(file.path(), node));
        } else {
          named.add(node);
        }
      }
    }
    boolean areLoose = unnamed.stream().map(Part::file).noneMatch(wasInFolder);
    if (areLoose && areOneNode(unnamed)) {
      unnamed.forEach(part -> named.add(part.node().named(nameOfLoose(unnamed))));
    } else {
      named.addAll(nameByFolder(unnamed));
    }
    return merge(named);
  }

  private static boolean areOneNode(List<Part> parts) {
    return parts.size() == 1
        || (parts.size() == 2 && parts.get(0).node().complements(parts.get(1).node()));
  }

  private static String nameOfLoose(List<Part> parts) {
    String name = nameOfFile(parts.get(0));
    return parts.stream().map(NodeGrouping::nameOfFile).allMatch(name::equals) ? name : "node";
  }

  /** A folder is a node, unless it holds several: then a.ibstat goes with a.topo. */
  private static List<Node> nameByFolder(List<Part> parts) {
    Map<Path, List<Part>> byFolder = new LinkedHashMap<>();
    parts.forEach(
        part -> byFolder.computeIfAbsent(part.folder(), f -> new ArrayList<>()).add(part));
    Map<String, Integer> namesakes = new HashMap<>();
    byFolder.keySet().forEach(folder -> namesakes.merge(lastName(folder), 1, Integer::sum));
    List<Node> nodes = new ArrayList<>();
    byFolder.forEach(
        (folder, inside) -> {
          boolean isUnique = namesakes.getOrDefault(lastName(folder), 1) == 1;
          String folderName = isUnique ? lastName(folder) : folder.toString();
          for (Part part : inside) {
            nodes.add(part.node().named(areOneNode(inside) ? folderName : nameOfFile(part)));
          }
        });
    return nodes;
  }

  private static String nameOfFile(Part part) {
    String stem = lastName(part.file()).replaceFirst("(?i)\\.(txt|log|out)$", "");
    String name = TOOL_NAMES.matcher(stem).replaceAll("").replaceFirst("^[-_. ]+", "");
    return name.isEmpty() ? lastName(part.folder()) : name;
  }

  private static String lastName(Path path) {
    return String.valueOf(Objects.requireNonNullElse(path.getFileName(), path));
  }

  private static List<Node> merge(List<Node> parts) {
    Map<String, Node> byName = new LinkedHashMap<>();
    for (Node part : parts) {
      String name = part.name();
      for (int copy = 2; !part.complements(byName.getOrDefault(name, nothing(name))); copy++) {
        name = part.name() + " #" + copy;
      }
      byName.merge(name, part.named(name), Node::with);
    }
    return List.copyOf(byName.values());
  }

  private static Node nothing(String name) {
    return new Node(name, List.of(), null);
  }
}
