/** What routing costs on many devices: placement, fabrics and schedules. */
module io.moegating.cluster {
  requires static com.google.protobuf;
  requires static org.jspecify;
  requires static ortools.java;
  requires transitive io.moegating.formats;
  requires com.fasterxml.jackson.databind;
}
