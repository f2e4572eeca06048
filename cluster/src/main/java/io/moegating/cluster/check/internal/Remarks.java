package io.moegating.cluster.check.internal;

import io.moegating.cluster.check.Finding;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The findings and notes of one check. A note that holds for many nodes or logs stands once. */
final class Remarks {
  private final List<Finding> findings = new ArrayList<>();
  private final Map<String, List<String>> subjectsByNote = new LinkedHashMap<>();

  void find(Finding.Kind kind, String message) {
    findings.add(new Finding(kind, message));
  }

  void note(String subject, String note) {
    subjectsByNote.computeIfAbsent(note, text -> new ArrayList<>()).add(subject);
  }

  /** Causes come before their effects, in the order of the kinds. */
  List<Finding> findings() {
    return findings.stream().sorted(Comparator.comparing(Finding::kind)).toList();
  }

  List<String> notes() {
    return subjectsByNote.entrySet().stream()
        .map(note -> Words.some(note.getValue()) + ": " + note.getKey())
        .toList();
  }
}
