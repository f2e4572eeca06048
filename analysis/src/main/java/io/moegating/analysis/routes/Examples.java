package io.moegating.analysis.routes;

import io.moegating.analysis.routes.Diff.Finding;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The first tokens that differ in one layer, of those with other experts and of the rest. */
final class Examples {
  private final int most;
  private final List<Finding> otherExperts = new ArrayList<>();
  private final List<Finding> otherWeights = new ArrayList<>();

  Examples(int most) {
    this.most = most;
  }

  boolean hasRoom(boolean expertsDiffer) {
    return (expertsDiffer ? otherExperts : otherWeights).size() < most;
  }

  void add(Finding finding) {
    (finding.expertsDiffer() ? otherExperts : otherWeights).add(finding);
  }

  List<Finding> tellingMostOf(Suspect.Step step) {
    List<Finding> first = step == Suspect.Step.WEIGHTS ? otherWeights : otherExperts;
    List<Finding> second = step == Suspect.Step.WEIGHTS ? otherExperts : otherWeights;
    return Stream.concat(first.stream(), second.stream()).limit(most).toList();
  }
}
