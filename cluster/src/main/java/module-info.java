/** What routing costs on many devices: placement, fabrics and schedules. */
module io.moegating.cluster {
  requires static com.google.protobuf;
  requires static org.jspecify;
  requires static ortools.java;
  requires transitive io.moegating.formats;
  requires com.fasterxml.jackson.databind;

  exports io.moegating.cluster.check;
  exports io.moegating.cluster.fabric;
  exports io.moegating.cluster.placement;
  exports io.moegating.cluster.plan;
  exports io.moegating.cluster.schedule;
}
