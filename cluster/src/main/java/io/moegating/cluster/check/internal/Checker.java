package io.moegating.cluster.check.internal;

import io.moegating.cluster.check.CheckReport;
import io.moegating.cluster.check.CheckReport.Ceiling;
import io.moegating.cluster.check.CheckReport.Cluster;
import io.moegating.cluster.check.CheckReport.Measurement;
import io.moegating.cluster.check.CheckReport.ReferenceDifference;
import io.moegating.cluster.check.CheckReport.Target;
import io.moegating.cluster.check.NodeReport;
import io.moegating.cluster.check.NodeReport.Role;
import io.moegating.cluster.fabric.Collective;
import io.moegating.formats.FileException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The steps of a check: read, find the rails, and judge the runs, the targets and the nodes. */
public final class Checker {
  private final Request request;
  private final Remarks remarks = new Remarks();
  private final List<NodeReport> nodes = new ArrayList<>();
  private final List<Measurement> measurements = new ArrayList<>();
  private final List<Log> logs;
  private final Layout layout;
  private final Cluster cluster;

  private Checker(Request request) throws FileException {
    this.request = request;
    Evidence evidence = new Evidence(request, remarks);
    List<Node> described = evidence.nodes();
    logs = evidence.logs();
    layout = Layout.of(request, described, logs);
    cluster = judgeNodes(described);
    judgeMeasurements();
  }

  public static CheckReport check(Request request) throws FileException {
    Checker checker = new Checker(request);
    CheckReport report = checker.report();
    if (request.sources().isEmpty()
        && report.measurements().isEmpty()
        && report.ceilings().isEmpty()) {
      throw new IllegalArgumentException(
          "there is nothing to check: give files, or --rails, --gpus-per-node and two --nodes or more");
    }
    return report;
  }

  /** Returns the cluster as the ceilings see it. */
  private Cluster judgeNodes(List<Node> described) {
    Request.Rails given = request.rails();
    RailFinder finder = new RailFinder(described, given, layout.gpusPerNode());
    List<Cluster> byNode = new ArrayList<>();
    for (Node node : described) {
      NodeJudge judge = new NodeJudge(node, finder, remarks);
      NodeReport report = judge.report();
      nodes.add(report);
      if (report.ports().isEmpty()) {
        continue;
      }
      int up = report.ports(Role.RAIL).size() + report.ports(Role.SLOW_RAIL).size();
      byNode.add(withRails(up, judge.railGbps(), report.bandwidth()));
      if (given != null && report.bandwidth() != given.bandwidth()) {
        remarks.note(
            node.name(),
            "the ceilings are for the given "
                + given
                + ", not for the "
                + NodeProperty.RAILS.of(report)
                + " found");
      }
    }
    if (given != null) {
      return withRails(given.count(), given.gbps(), given.bandwidth());
    }
    return byNode.stream()
        .min(Comparator.comparing(Cluster::nodeBandwidth))
        .orElse(new Cluster(layout.nodes(), layout.gpusPerNode(), null, null, null));
  }

  private Cluster withRails(int count, double gbps, double bandwidth) {
    return new Cluster(
        layout.nodes(), layout.gpusPerNode(), count, gbps > 0 ? gbps : null, bandwidth);
  }

  private void judgeMeasurements() {
    RunJudge runs = new RunJudge(nodes, remarks);
    BandwidthJudge bandwidths = new BandwidthJudge(cluster, remarks);
    for (Log log : logs) {
      Shape shape = layout.of(log);
      runs.judge(log, shape);
      if (!log.run().rows.isEmpty()) {
        measurements.add(bandwidths.ofLog(log, shape));
      }
    }
    int number = 0;
    for (Request.Figure figure : request.measured()) {
      String source = ++number == 1 ? "given" : "given #" + number;
      double busbw = request.busbw(figure.collective(), figure.bandwidth(), layout.shape());
      measurements.add(bandwidths.ofFigure(source, figure.collective(), busbw, layout.shape()));
    }
  }

  private CheckReport report() throws FileException {
    TargetJudge judge = new TargetJudge(cluster, layout.shape(), measurements, remarks);
    List<Target> targets = new ArrayList<>();
    request
        .targets()
        .forEach(
            (collective, figure) ->
                targets.add(
                    judge.judge(collective, request.busbw(collective, figure, layout.shape()))));
    List<CheckReport.Difference> differences = Comparison.betweenNodes(nodes, remarks);
    List<ReferenceDifference> fromReference = compareWithReference();
    return new CheckReport(
        cluster,
        nodes,
        ceilings(),
        measurements,
        targets,
        differences,
        fromReference,
        remarks.findings(),
        remarks.notes());
  }

  private List<Ceiling> ceilings() {
    Shape shape = layout.shape();
    Double bandwidth = cluster.nodeBandwidth();
    List<Ceiling> ceilings = new ArrayList<>();
    if (shape != null && shape.nodes() > 1 && bandwidth != null) {
      for (Collective collective : Collective.values()) {
        for (Algorithm algorithm : Algorithm.of(collective)) {
          ceilings.add(algorithm.ceiling(collective, shape, bandwidth));
        }
      }
    }
    return ceilings;
  }

  private List<ReferenceDifference> compareWithReference() throws FileException {
    if (request.reference().isEmpty()) {
      return List.of();
    }
    Checker reference = new Checker(request.ofReference());
    for (Log log : reference.logs) {
      if (log.collective() == null && log.run().program == null) {
        remarks.note(
            log.source(),
            "not compared: the log does not name its collective; add --reference alltoall=FILE or the like");
      }
    }
    int faults = reference.remarks.findings().size();
    if (faults > 0) {
      remarks.note("the reference", "checked by itself, it has " + Words.count(faults, "finding"));
    }
    return Comparison.withReference(side(), reference.side(), remarks);
  }

  private Comparison.Side side() {
    return new Comparison.Side(cluster, nodes, logs, measurements);
  }
}
